/* Trying a staged package in a child, before it replaces anything. */
#ifndef WF_INSTALL_SMOKE_H
#define WF_INSTALL_SMOKE_H

#include "base/process.h"
#include "binary/library.h"

typedef enum {
    WF_SMOKE_NOT_RUN,
    WF_SMOKE_PASSED,
    WF_SMOKE_INCONCLUSIVE,
    WF_SMOKE_FAILED
} wf_smoke_outcome;

/* NULL for one that was not run. */
const char *wf_smoke_outcome_name(wf_smoke_outcome outcome);

typedef struct {
    wf_smoke_outcome outcome;
    const char *message; /* unless it passed */
} wf_smoke;

/* Runs an embedded script with any files staged in `site` (or NULL) ahead of the rest. */
int wf_run_on_staged(wf_scope *s, wf_process **child, const wf_python *python, const char *site,
                     const char *script, const char *const *arguments);

/*
 * Loads the libraries from `site`, then runs `test` on one of the `gpus`. With no test (NULL), it
 * can fail but never passes.
 */
int wf_smoke_run(wf_scope *s, wf_smoke *smoke, const wf_python *python, const char *site,
                 const wf_libraries *libraries, const char *test, const wf_targets *gpus);

#endif
