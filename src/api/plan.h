/* A plan as JSON; docs/commands.md has the keys. */
#ifndef WF_API_PLAN_H
#define WF_API_PLAN_H

#include "execute/planner.h"

void wf_plan_write(wf_json document, const wf_planner *planner);

#endif
