/* The installed packages that must change when torch does. */
#ifndef WF_DRIVER_FOLLOWERS_H
#define WF_DRIVER_FOLLOWERS_H

#include "driver/planner.h"
#include "request/draft.h"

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
