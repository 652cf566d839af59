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

/* Their binaries were made for the old torch, even if all their symbols are in the new one. */
wf_dists wf_installed_extensions(wf_scope *s, const wf_environment *old);

/* Adds those that the job's torch rules out in other ways, and then makes a root of each. */
int wf_request_followers(wf_scope *s, wf_draft *draft, wf_dists *followers);

typedef WF_LIST(wf_roots) wf_follower_order;

/* The planned roots in rounds, so that each build comes after the wheels and what it requires. */
wf_follower_order wf_order_followers(wf_scope *s, const wf_planner *planner);

/* If `status` is a follower's failure, its error says which cannot follow and what would help. */
int wf_explain_followers(wf_scope *s, int status, const wf_planner *planner,
                         const wf_dists *followers);

#endif
