/* What a source tree says of itself before any of it is run. */
#ifndef WF_BUILDER_PROJECT_H
#define WF_BUILDER_PROJECT_H

#include "base/json.h"
#include "pep/requirement.h"
#include "store/store.h"

typedef struct {
    const char *name;          /* normalised; NULL if only its build can say */
    const wf_version *version; /* the same */
    const char *metadata;      /* the same, for its requirements */
    const cJSON *pyproject;    /* or NULL */
    bool is_extension;         /* its build uses torch, or a GPU's compiler */
    bool compiles;             /* it seems to have native code of some kind */
    bool has_our_backend;
    bool is_only_settings; /* its one build file is a pyproject.toml that only configures tools */
} wf_project;

bool wf_has_build_file(wf_scope *s, const char *folder);
/* Whether the path is a project's `build` folder or an environment, and so no part of a source. */
bool wf_is_leftover(wf_scope *s, const char *path);
/* The top of the git repository that is at most that far above the folder, or else the folder. */
const char *wf_repository_around(wf_scope *s, const char *folder, size_t most_levels);
/* Returns relative paths, and leaves out the sources of tests and of bundled code. */
wf_strings wf_find_gpu_sources(wf_scope *s, const char *project);

/* These three guess from the text of the build files. The first is false only if it is sure. */
bool wf_may_compile(wf_scope *s, const char *folder);
bool wf_seems_to_be(wf_scope *s, const char *folder, const char *name);
/* How many folders above its own the build may look into. */
size_t wf_levels_reached(wf_scope *s, const char *folder);

/* `python` is for reading TOML, and may be NULL. */
int wf_project_read(wf_scope *s, wf_project *project, const char *folder, const char *python);

/* Writes the requirements in [project] as METADATA. That is NULL if they are dynamic. */
int wf_pyproject_metadata(wf_scope *s, const char **metadata, const cJSON *pyproject);

typedef struct {
    const char *path; /* from the folder */
    const char *name; /* NULL if only its build can say */
} wf_inner_project;

typedef WF_LIST(wf_inner_project) wf_inner_projects;

typedef struct {
    wf_inner_projects extensions; /* the shallowest first; none is inside another */
    wf_strings examples;          /* extensions among tests, examples and the like */
    wf_strings others;            /* projects that compile something without torch */
    bool is_partial;              /* there were more folders than it may look at */
} wf_survey;

/* Links, hidden folders, environments, a build's leftovers and data sets are not entered. */
int wf_survey_folder(wf_scope *s, wf_survey *survey, const char *folder, size_t most_folders,
                     const char *python);

/* Returns the paths of the git submodules, at any depth, that have not been checked out. */
wf_strings wf_empty_submodules(wf_scope *s, const char *folder);

/* Whether two projects have the same files, but for what builds and tools have left there. */
bool wf_projects_are_alike(wf_scope *s, const char *one, const char *other);

/*
 * Returns a hash that changes with any of the project's files, or for an editable only with those
 * that are compiled. Returns NULL if there are too many files to look at.
 */
const char *wf_project_stamp(wf_scope *s, const char *folder, bool is_editable,
                             const wf_store *store);
/* Returns the same for the files in a folder that a compiler could include. */
const char *wf_headers_stamp(wf_scope *s, const char *folder, const wf_store *store);

#endif
