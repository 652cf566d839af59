/* What public operations share: a frame for scope, document and running out of memory; plans. */
#ifndef WF_API_CONTEXT_H
#define WF_API_CONTEXT_H

#include "driver/planner.h"
#include "job/job.h"

typedef int wf_operation(wf_scope *s, const wf_call *call);

int wf_operate(wheelfit *wf, const char *name, wf_operation *operation,
               const char *const *arguments);

/* A plan as JSON; docs/commands.md has the keys. */
void wf_plan_write(wf_json document, const wf_planner *planner);

#endif
