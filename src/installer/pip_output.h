/* What the output of pip or uv means. Private to installer/. */
#ifndef WF_INSTALLER_PIP_OUTPUT_H
#define WF_INSTALLER_PIP_OUTPUT_H

#include "installer/pip_run.h"

/* Returns the part of a failure's output that gives the reason, as one line. */
const char *wf_pip_reason(wf_scope *s, const wf_process *process);
/* Whether pip refused --dry-run, as it does before 22.2. */
bool wf_pip_lacks_dry_run(const wf_process *process);
/* Whether pip refused a build constraint because builds are not isolated. */
bool wf_pip_has_no_isolation(const wf_process *process);
/* Returns the package whose build failed for lack of torch, or NULL. */
const char *wf_pip_wants_torch(wf_scope *s, const wf_process *process);
/* Turns the tool's failure into a status and one message. */
int wf_pip_explain(wf_scope *s, const wf_process *process);
/* Whether the failure came from wheelfit.backend, in some package's build. */
bool wf_pip_blames_backend(wf_scope *s, const wf_process *process);
/* Whether the tool's reason for failing names this package. */
bool wf_pip_blames(wf_scope *s, const wf_process *process, const char *name);
/* Returns the package of which the tool found no version at all, or NULL. */
const char *wf_pip_unfound(wf_scope *s, const wf_process *process);
/* Fills in the packages that a dry run would install. */
int wf_pip_planned(wf_scope *s, wf_dry_run *answer, const wf_process *dry_run,
                   const wf_pip_call *call);

#endif
