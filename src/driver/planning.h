/* Making a plan, and telling the user what the solver cannot. */
#ifndef WF_DRIVER_PLANNING_H
#define WF_DRIVER_PLANNING_H

#include "driver/planner.h"
#include "plan/plan.h"
#include "request/draft.h"

/* Runs the loop on the drafted request. A failure gets the hints that take a look around. */
int wf_make_plan(wf_scope *s, wf_planner *planner, const wf_draft *draft);

/* Makes the plan as if the torch that the planner has chosen were installed. */
int wf_plan_for_chosen_torch(wf_scope *s, wf_planner *planner, const wf_draft *draft);

/*
 * Plans as far as the request allows, for the torch that an install would choose if there is none.
 */
int wf_foresee_install(wf_scope *s, wf_planner *planner, wf_draft *draft);

/* For a plan that stands: warns of unknown extras, and names the extensions that it leaves out. */
void wf_remark_on_plan(wf_scope *s, wf_planner *planner);

/* Plans the planner's request afresh, until only the questions that it leaves open remain. */
int wf_run_loop(wf_scope *s, wf_planner *planner);

/* Adds them to the draft. After a failure, the planner has the plan that failed. */
int wf_discover_reachable(wf_scope *s, wf_planner *planner, wf_draft *draft);

/*
 * For the error that has been set. If the pins of a source have led to it, they are named, with the
 * command that ignores them. Returns `status`.
 */
int wf_blame_pins(wf_scope *s, int status, wf_planner *planner);

/* Warns of the planned packages' unknown extras, as far as their metadata has been read. */
void wf_warn_of_planned_extras(wf_scope *s, const wf_choices *choices, const wf_policy *policy);
/* Warns of those in the lines that were left to pip or uv, once these are installed. */
void wf_warn_of_installed_extras(wf_scope *s, const wf_plan *plan, const wf_plan_request *request);

#endif
