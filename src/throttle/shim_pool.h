/* The shims that are connected to the supervisor, and their compilers. Private to throttle/. */
#ifndef WF_THROTTLE_SHIM_POOL_H
#define WF_THROTTLE_SHIM_POOL_H

#include "os/process.h"
#include "throttle/channel.h"
#include "throttle/stats.h"

typedef struct {
    int channel;           /* -1 once disconnected */
    wf_stats_entry *entry; /* NULL unless its unit is with the scheduler */
    wf_unit unit;
    wf_unit_type type;
    wf_unit_state applied_state; /* what its compiler was last told; may lag the unit's */
    wf_pid group;                /* of its compiler, or 0 */
    double seconds;              /* that the compiler has run for, pauses aside */
} wf_shim;

typedef struct {
    wf_scope *scope;
    int listener;
    WF_LIST(wf_shim *) shims;
    wf_scheduler scheduler;
    wf_stats *stats;
    wf_strings shown_messages; /* so that the user sees each once */
    size_t retried;
    bool has_failed_unit;  /* a unit that the build cannot do without has failed */
    const char *lost_unit; /* a unit that was killed at every try */
} wf_shim_pool;

/* The caller must close the pool. `name` is the value for WF_SUPERVISOR_VARIABLE. */
int wf_shim_pool_open(wf_scope *s, wf_shim_pool **pool, const char **name, wf_stats *stats);

/* Kills every compiler and hangs up on its shim. */
void wf_shim_pool_close(wf_shim_pool *pool);

/* Waits at most `seconds` for messages from shims, and handles them. */
void wf_shim_pool_poll(wf_shim_pool *pool, double seconds);

/* Starts, pauses, resumes and kills compilers, as the scheduler last decided. */
void wf_shim_pool_apply(wf_shim_pool *pool);

wf_build_report wf_shim_pool_report(wf_scope *s, const wf_shim_pool *pool);

#endif
