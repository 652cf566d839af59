/* Making a plan, and telling the user what the solver cannot. */
#ifndef WF_DRIVER_PLANNING_H
#define WF_DRIVER_PLANNING_H

#include "driver/planner.h"
#include "request/draft.h"

/* Runs the loop on the drafted request. A failure gets the hints that take a look around. */
int wf_make_plan(wf_scope *s, wf_planner *planner, const wf_draft *draft);

/* Makes the plan as if the torch that the planner has chosen were installed. */
int wf_plan_for_chosen_torch(wf_scope *s, wf_planner *planner, const wf_draft *draft);

/* Plans as far as the request allows, for the torch that an install would choose if there is none.
 */
int wf_foresee_install(wf_scope *s, wf_planner *planner, wf_draft *draft);

/* For a plan that stands: warns of unknown extras, and names the extensions that it leaves out. */
void wf_remark_on_plan(wf_scope *s, wf_planner *planner);

#endif
