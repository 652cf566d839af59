/* The one loop: solve, answer the cheapest question that the plan has, and solve again. */
#ifndef WF_DRIVER_LOOP_H
#define WF_DRIVER_LOOP_H

#include "driver/planner.h"

/* Plans the planner's request afresh, until only the questions that it leaves open remain. */
int wf_run_loop(wf_scope *s, wf_planner *planner);

#endif
