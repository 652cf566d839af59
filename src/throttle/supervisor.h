/* Runs a build and decides, for each compiler that a shim offers, when it may run. */
#ifndef WF_THROTTLE_SUPERVISOR_H
#define WF_THROTTLE_SUPERVISOR_H

#include "base/process.h"
#include "throttle/stats.h"

/* Other machines to which shims hand their units. This is an interface; see slurm/cluster.c. */
typedef struct wf_cluster wf_cluster;
struct wf_cluster {
    wf_strings folders; /* that every machine must share with us */
    wf_strings files;   /* that every machine must have, alike */

    /* Runs until the scope closes. Adds the variables that lead shims to it, and sets `slots`. */
    int (*start)(wf_scope *s, uint64_t *slots, wf_strings *environment, wf_cluster *cluster,
                 wf_stats *stats);
    /* Hands out units and passes results on, without waiting. */
    int (*step)(wf_scope *s, wf_cluster *cluster);
    /* Sums up the reports of all machines. */
    wf_build_report (*report)(wf_scope *s, const wf_cluster *cluster);
};

typedef struct {
    uint64_t memory, jobs;                                         /* 0: what the machine has */
    wf_cluster *cluster;                                           /* or NULL */
    void (*on_report)(wf_scope *s, const wf_build_report *report); /* or NULL */
} wf_limits;

typedef struct {
    int status; /* of the command */
    size_t compiled, cached, retried;
    uint64_t peak_memory, memory_limit;
    double seconds;
} wf_build_summary;

/*
 * Fails with WHEELFIT_RESOURCES if the build cannot fit; the command's own failure is in the
 * summary. No process of the build outlives the call. Under another supervisor it joins that one.
 */
int wf_supervise(wf_scope *s, wf_build_summary *summary, const wf_command *command,
                 const wf_limits *limits, wf_stats *stats);

void wf_build_summary_write(wf_json object, const wf_build_summary *summary);

#endif
