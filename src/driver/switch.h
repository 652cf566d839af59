/* Changing torch and every extension of it together. */
#ifndef WF_DRIVER_SWITCH_H
#define WF_DRIVER_SWITCH_H

#include "driver/planner.h"
#include "request/draft.h"

typedef struct {
    wf_draft draft; /* for the environment as it would be with no torch */
    wf_planner planner;
    bool changes_torch;        /* false if the one that is asked for is there already */
    wf_strings added, removed; /* besides the plan's packages, as "name version" */
} wf_switch;

/* The call's arguments are a requirement on torch, and any packages to have beside it. */
int wf_switch_open(wf_scope *s, wf_switch *self, const wf_call *call);
/* With --dry-run it only plans. */
int wf_switch_run(wf_scope *s, wf_switch *self);

#endif
