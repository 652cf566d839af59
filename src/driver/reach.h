/*
 * The extensions that a lock or a fetch reaches through plain packages, and the versions that those
 * allow. The commands may be for another machine, where no dry run could show that. So the plain
 * packages are first planned too, in a request of their own, and then left out again.
 */
#ifndef WF_DRIVER_REACH_H
#define WF_DRIVER_REACH_H

#include "driver/planner.h"
#include "request/draft.h"

/* Adds them to the draft. After a failure, the planner has the plan that failed. */
int wf_discover_reachable(wf_scope *s, wf_planner *planner, wf_draft *draft);

#endif
