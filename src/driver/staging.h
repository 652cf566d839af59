/* The last question of an install: whether the plan's packages work, once staged together. */
#ifndef WF_DRIVER_STAGING_H
#define WF_DRIVER_STAGING_H

#include "driver/planner.h"

/* The answer to WF_ASK_STAGING. Nothing stays staged if a misfit among pip's share widens the
 * request. */
int wf_stage_plan(wf_scope *s, wf_planner *planner);

/* Tries each wheel that is ready by itself, so that no compile is spent on a plan that will fail.
 */
int wf_rehearse(wf_scope *s, bool *has_failed, wf_job *job, const wf_plan *plan);

#endif
