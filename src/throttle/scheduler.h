/*
 * Which compiler may run now. It does no I/O: the supervisor feeds it measurements and carries out
 * its orders. docs/compiling.md explains the policy.
 *
 * Forecasts only make it fast. What keeps it inside the limit is the measured memory alone.
 */
#ifndef WF_THROTTLE_SCHEDULER_H
#define WF_THROTTLE_SCHEDULER_H

#include "throttle/forecast.h"

typedef enum { WF_WAITING, WF_RUNNING, WF_PAUSED, WF_DYING } wf_unit_state;

typedef struct {
    wf_unit_state state;
    wf_curve curve;
    unsigned losses; /* the times that something other than the scheduler killed it */
    uint64_t place;  /* in the order of starting */
} wf_unit;

typedef WF_LIST(wf_unit *) wf_units;

typedef struct {
    uint64_t limit, slots;
    wf_forecast forecast;
    wf_units units; /* in the order of asking */
    uint64_t started;
    uint64_t used, surge; /* at the last step; and the most that it has lately grown in one */
} wf_scheduler;

enum { WF_MOST_LOSSES = 3 };

/*
 * Changes the units' states, given their curves and `other`, the memory of the rest of the build.
 * Returns false if the build cannot fit, whatever is paused or killed.
 */
bool wf_scheduler_step(wf_scope *s, wf_scheduler *scheduler, uint64_t other);

/* Puts a killed unit back in the queue. False if it has been lost too often. */
bool wf_scheduler_requeue(wf_unit *unit);

void wf_scheduler_remove(wf_scheduler *scheduler, const wf_unit *unit);

#endif
