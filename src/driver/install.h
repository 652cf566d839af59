/* An install from start to end: torch if there is none, then the plan, then the commit. */
#ifndef WF_DRIVER_INSTALL_H
#define WF_DRIVER_INSTALL_H

#include "driver/planner.h"
#include "request/draft.h"

/* `added` gets what pip or uv has installed. */
int wf_install(wf_scope *s, wf_strings *added, wf_planner *planner, wf_draft *draft);

/* Stages the torch that the planner has chosen, with all that it requires and the environment
 * lacks. */
int wf_stage_torch(wf_scope *s, wf_planner *planner, const wf_draft *draft, wf_change *change);

#endif
