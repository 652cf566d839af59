/*
 * Which compiler may run now. It does no I/O: the supervisor feeds it measurements and carries out
 * its orders.
 *
 * Each unit has a claim: the peak expected of it while it may still climb, and its expected tail
 * once it has fallen below half its peak. Expectations come from the same unit's last build, else
 * from the last 16 units of its kind, else from the recipe. A unit starts when a quarter of its
 * claim is free, and is paused while the claims of older units leave no room. Past a ceiling, which
 * lies under the limit by a margin that follows how fast memory has lately grown, the youngest are
 * killed and queued again.
 *
 * A unit may be accelerated with threads, which takes more memory. It is then killed even if it is
 * the last, and its next try has one thread.
 *
 * Forecasts only make it fast. What keeps it inside the limit is the measured memory alone.
 */
#ifndef WF_THROTTLE_SCHEDULER_H
#define WF_THROTTLE_SCHEDULER_H

#include "base/list.h"

/* A unit has settled once it has fallen well below its peak. Its tail is the most it took after. */
typedef struct {
    uint64_t peak, tail;
    bool settled;
} wf_shape;

typedef struct {
    bool is_gpu_code;
    wf_shape past;  /* of this very unit in an earlier build; zero if unknown */
    uint64_t floor; /* a claim that never lapses, for a unit that was killed */
    wf_shape shape;
    uint64_t memory, settled_from;
} wf_curve;

/* The latest finished units of one kind. Older ones are forgotten, so an outlier costs little. */
typedef struct {
    uint64_t guess; /* of a unit's peak; it counts for less as units finish */
    uint64_t largest_running;
    size_t finished;
    struct {
        uint64_t peak;
        double tail_ratio;
    } recent[16];
} wf_unit_kind;

/* How much memory a compiler may still take, judged from the ones before it. */
typedef struct {
    wf_unit_kind host, gpu;
} wf_forecast;

/* `hint` is the recipe's figure for a GPU unit's peak, or 0. */
wf_forecast wf_forecast_start(uint64_t limit, uint64_t hint);

void wf_forecast_observe(wf_forecast *forecast, wf_curve *curve, uint64_t memory);
void wf_forecast_learn(wf_forecast *forecast, const wf_curve *finished);

typedef enum { WF_WAITING, WF_RUNNING, WF_PAUSED, WF_DYING } wf_unit_state;

typedef struct {
    wf_unit_state state;
    wf_curve curve;
    unsigned losses; /* the times that something other than the scheduler killed it */
    uint64_t place;  /* in the order of starting */
    bool is_accelerated, is_retry;
} wf_unit;

typedef WF_LIST(wf_unit *) wf_units;

/* What a build tells those that it shares memory with. */
typedef struct {
    /* The supervisor sets these. */
    uint64_t budget;    /* the memory for all builds, as this one sees it; the largest holds */
    uint64_t anonymous; /* what the kernel does not count as available */
    /* The scheduler sets the rest. */
    uint64_t used, in_units; /* in_units is what killing its units would free */
    uint64_t claimed,
        wanted; /* on top of `used`: by its running units; by a first one that waits */
    uint64_t surge, started;
    uint64_t turn;     /* the place of its oldest unit, or 0. The earliest turn goes first */
    uint64_t is_short; /* the machine has too little for that unit alone */
} wf_share;

typedef struct {
    wf_share share;
    bool wins_ties;
} wf_neighbour;

typedef WF_LIST(wf_neighbour) wf_other_builds;

typedef struct {
    uint64_t limit, slots;
    bool has_every_core; /* so threads that outnumber the slots only wait for one another */
    wf_forecast forecast;
    wf_units units;       /* in the order of asking */
    uint64_t used, surge; /* at the last step; and the most that it has lately grown in one */
    wf_share share;
} wf_scheduler;

enum { WF_MOST_LOSSES = 3 };

/*
 * Changes the units' states, given their curves and `other`, the memory of the rest of the build.
 * Returns false if the build cannot fit its own limit, whatever is paused or killed.
 */
bool wf_scheduler_step(wf_scope *s, wf_scheduler *scheduler, uint64_t other,
                       const wf_other_builds *others);

/*
 * Call this if a step failed for lack of the machine's memory. It waits for the other builds' units
 * to end or make way, and returns false if they have none.
 */
bool wf_scheduler_wait_for(wf_scheduler *scheduler, const wf_other_builds *others);

/* Returns at least 1, for a unit that is starting and has `share` of the work that is left. */
uint64_t wf_scheduler_threads(const wf_scheduler *scheduler, const wf_unit *unit, double share);

/* Puts a killed unit back in the queue, and returns false if it has been lost too often. */
bool wf_scheduler_requeue(wf_unit *unit);

void wf_scheduler_remove(wf_scheduler *scheduler, const wf_unit *unit);

typedef struct wf_budget wf_budget;

/* Holds a slot until the scope closes. If the file cannot be used, the build is on its own. */
wf_budget *wf_budget_join(wf_scope *s);

/* Publishes this build's figures, and returns those of the others. */
wf_other_builds wf_budget_exchange(wf_scope *s, const wf_budget *budget, const wf_share *own);

#endif
