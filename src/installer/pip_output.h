/* What the output of pip or uv means. Private to installer/. */
#ifndef WF_INSTALLER_PIP_OUTPUT_H
#define WF_INSTALLER_PIP_OUTPUT_H

#include "installer/pip_run.h"

/* The lines of a failure that say why, on one line. */
const char *wf_pip_reason(wf_scope *s, const wf_process *process);
/* pip before 22.2 has none. */
bool wf_pip_lacks_dry_run(const wf_process *process);
/* Then pip refuses to withhold anything. */
bool wf_pip_has_no_isolation(const wf_process *process);
/* The package whose build failed for want of torch, or NULL. */
const char *wf_pip_wants_torch(wf_scope *s, const wf_process *process);
/* Turns that failure into a status and one message. */
int wf_pip_explain(wf_scope *s, const wf_process *process);
/* Whether it was that of wheelfit.backend, in some package's build. */
bool wf_pip_blames_backend(wf_scope *s, const wf_process *process);
/* Whether the reason that it gives names this package. */
bool wf_pip_blames(wf_scope *s, const wf_process *process, const char *name);
/* The package of which it saw no version at all, or NULL. */
const char *wf_pip_unfound(wf_scope *s, const wf_process *process);
/* What a dry run would install, as wf_dry_run has it. */
int wf_pip_planned(wf_scope *s, wf_dry_run *answer, const wf_process *dry_run,
                   const wf_pip_call *call);

#endif
