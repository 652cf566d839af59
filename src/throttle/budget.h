/*
 * One user's builds on a machine share one budget of memory. Each keeps its figures in a slot of a
 * file in /dev/shm, and holds the slot by a lock that the kernel drops if the build is killed.
 */
#ifndef WF_THROTTLE_BUDGET_H
#define WF_THROTTLE_BUDGET_H

#include "throttle/scheduler.h"

typedef struct wf_budget wf_budget;

/* Holds a slot until the scope closes. If the file cannot be used, the build is on its own. */
wf_budget *wf_budget_join(wf_scope *s);

/* Publishes this build's figures, and returns those of the others. */
wf_other_builds wf_budget_exchange(wf_scope *s, const wf_budget *budget, const wf_share *own);

#endif
