/* Asking pip or uv what it would install. */
#ifndef WF_DRIVER_DRY_RUN_H
#define WF_DRIVER_DRY_RUN_H

#include "driver/planner.h"

/*
 * The answer to WF_ASK_DRY_RUN. There is none if the request has been widened by an extension or a
 * damaged package that has turned up, since the question is then another.
 */
int wf_try_installer(wf_scope *s, const void **answer, wf_planner *planner,
                     const wf_question *question);

/* The answer to WF_ASK_TORCH_DRY_RUN. A failure leaves it empty, and the install will report that.
 */
void wf_try_torch_lines(wf_scope *s, wf_dry_run *dry_run, const wf_job *job,
                        const wf_question *question);

#endif
