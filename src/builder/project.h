/* What a source tree says of itself before any of it is run. */
#ifndef WF_BUILDER_PROJECT_H
#define WF_BUILDER_PROJECT_H

#include "base/json.h"
#include "pep/requirement.h"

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

#endif
