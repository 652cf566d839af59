/* How a build is doing, on one machine or on several. */
#ifndef WF_THROTTLE_PROGRESS_H
#define WF_THROTTLE_PROGRESS_H

#include "throttle/shim_pool.h"

typedef struct {
    size_t running, paused, waiting, retried;
    size_t unannounced; /* units under way that ninja did not tell of */
    double seconds;     /* spent on units that are not done */
    uint64_t used, peak, limit;
    const char *detail; /* or NULL */
} wf_build_report;

wf_build_report wf_shim_pool_report(wf_scope *s, const wf_shim_pool *pool);
/* Only what the head of a cluster needs to know of a node. */
void wf_build_report_write(wf_json object, const wf_build_report *report);
wf_build_report wf_build_report_read(const cJSON *object);

/* Shows units done and left, what runs, memory and an estimate. `elapsed` is since the first. */
void wf_show_build_progress(wf_scope *s, const wf_stats *stats, const wf_build_report *report,
                            double elapsed);

#endif
