/* The projects that lie below a folder, found without running any of them. */
#ifndef WF_BUILDER_SURVEY_H
#define WF_BUILDER_SURVEY_H

#include "builder/project.h"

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

#endif
