/* Running a package for what reading it cannot show: its import, and its smoke test. */
#ifndef WF_ARTIFACT_TESTING_H
#define WF_ARTIFACT_TESTING_H

#include "artifact/artifact.h"

/* Whether the wheel must be imported, because its claims leave its fit in doubt. */
bool wf_needs_import(const wf_choice *choice, const wf_job *job);

/* Whether it is to be imported or smoke-tested before it is installed. */
int wf_needs_test(wf_scope *s, bool *is_due, const wf_choice *choice, const wf_job *job);

typedef struct {
    const wf_host *preview; /* see commit/preview.h */
    wf_strings entries;     /* the package's own files and folders in the preview's site */
    bool is_rehearsal; /* it only imports, and excuses a module that the rest of the plan may bring
                        */
} wf_staged;

/* What the tests show is added to the choice's evidence, for the solver to heed. */
int wf_try_staged(wf_scope *s, const wf_choice *choice, const wf_job *job, const wf_staged *staged);

/*
 * Imports an installed package, unless it is known good for this torch. A failure of its own
 * becomes a problem in the inspection; one for want of a module is only a warning.
 */
int wf_try_installed(wf_scope *s, wf_import *import, wf_inspection *inspection, const wf_job *job,
                     const wf_dist *dist);

/* Tells how to compile now what a package would otherwise compile at its first use. */
const char *wf_first_use_hint(wf_scope *s, const wf_inspection *inspection, const wf_job *job,
                              const char *name, const wf_version *version);

#endif
