/* Runs a build and decides, for each compiler that a shim offers, when it may run. */
#ifndef WF_THROTTLE_SUPERVISOR_H
#define WF_THROTTLE_SUPERVISOR_H

#include "base/process.h"
#include "slurm/cluster.h"

typedef struct {
    uint64_t memory, jobs; /* 0: what the machine has */
    /* For the head of a Slurm build, and for a worker; else NULL. */
    wf_cluster_settings *cluster;
    void (*on_report)(wf_scope *s, const wf_build_report *report);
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
