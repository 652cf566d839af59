/* Putting damaged packages back as they were, as a part of a plan. */
#ifndef WF_DRIVER_MEND_H
#define WF_DRIVER_MEND_H

#include "driver/planner.h"

/*
 * pip and uv take a damaged package for installed. This widens the request by those that their
 * lines and these requirements reach.
 */
void wf_request_damaged(wf_scope *s, wf_planner *planner, const wf_requirements *requirements);

/*
 * An installed package is not kept if another has overwritten its files. But if the request wants
 * both, that is only a warning, or each install would undo the one before.
 */
void wf_judge_overwritten(wf_scope *s, wf_verdict *verdict, const wf_job *job,
                          const wf_plan_request *request, const wf_dist *dist);

#endif
