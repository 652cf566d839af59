/* The installed packages that `check` looks at, and why. */
#ifndef WF_API_CHECK_SUBJECTS_H
#define WF_API_CHECK_SUBJECTS_H

#include "catalog/catalog.h"
#include "job/dependencies.h"

typedef enum {
    WF_EXTENSION,  /* or any package that the user has named */
    WF_DEPENDENCY, /* of an extension */
    WF_OF_TORCH,   /* torch, and what only it requires */
    WF_BYSTANDER,  /* it requires an extension, or is too damaged to show what it is */
} wf_relation;

typedef struct {
    wf_dist dist;
    wf_relation relation;
    bool is_incidental; /* installed only for another's sake, and maybe no extension at all */
} wf_subject;

typedef WF_LIST(wf_subject) wf_subjects;

/* Around the named packages, or else around all the extensions. Those come first. */
int wf_find_subjects(wf_scope *s, wf_subjects *subjects, const wf_catalog *catalog,
                     const wf_graph *graph, const wf_strings *names);

/* Whether the name is that of an extension, installed or not. */
bool wf_names_extension(const wf_subjects *subjects, const wf_catalog *catalog,
                        const wf_dists *dists, const char *name);

#endif
