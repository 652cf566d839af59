/* Extras that are asked of a package that does not have them. pip and uv warn, and go on. */
#ifndef WF_DRIVER_EXTRAS_H
#define WF_DRIVER_EXTRAS_H

#include "plan/plan.h"

/* Warns of the planned packages' unknown extras, as far as their metadata has been read. */
void wf_warn_of_planned_extras(wf_scope *s, const wf_choices *choices, const wf_policy *policy);
/* Warns of those in the lines that were left to pip or uv, once these are installed. */
void wf_warn_of_installed_extras(wf_scope *s, const wf_plan *plan, const wf_plan_request *request);

#endif
