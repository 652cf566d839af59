/* Finding, by evidence, the torch extensions among the packages that pip or uv would install. */
#ifndef WF_DRIVER_DISCOVER_H
#define WF_DRIVER_DISCOVER_H

#include "driver/planner.h"

/* Both widen the request by those that they find. The first looks at its lines and at these. */
void wf_discover_named(wf_scope *s, wf_planner *planner, const wf_requirements *requirements);
void wf_discover_in_dry_run(wf_scope *s, wf_planner *planner, const wf_dry_run *dry_run,
                            const wf_question *question);

/* Gives the planner a request in which the package is taken over; see request/draft.h. */
void wf_widen_request(wf_scope *s, wf_planner *planner, const char *name, const char *bound,
                      const wf_requirements *planned_for);

#endif
