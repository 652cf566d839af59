/* The parts of `check`: what it looks at, and what it advises or mends. */
#ifndef WF_API_CHECK_H
#define WF_API_CHECK_H

#include "catalog/catalog.h"
#include "fit/host.h"
#include "job/dependencies.h"
#include "job/job.h"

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

/* Returns the next steps for a package with these problems, the best first. */
wf_strings wf_remedies(wf_scope *s, const wf_job *job, const wf_subject *subject,
                       const wf_findings *problems);

/* `graph` is of the environment as it is now. The plan is added to `object` as "fix". */
int wf_fix(wf_scope *s, wf_json object, wf_job *job, const wf_graph *graph,
           const wf_subject *subject, const wf_findings *problems);

/* Those that no process of this machine has open. One on another machine may still be building. */
wf_strings wf_find_stale_build_locks(wf_scope *s, const wf_host *host);

#endif
