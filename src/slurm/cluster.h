/* The head of a build that spreads over a Slurm allocation: one worker on each node, by srun. */
#ifndef WF_SLURM_CLUSTER_H
#define WF_SLURM_CLUSTER_H

#include "throttle/progress.h"
#include "throttle/stats.h"

typedef struct wf_cluster wf_cluster;

typedef struct {
    const char *helper;
    uint64_t memory, jobs; /* for each node; 0: what it was allotted */
    wf_strings folders;    /* that every node must share with us */
    wf_strings files;      /* that every node must have, alike */
} wf_cluster_settings;

/* Returns once every node has shown that it sees all it must. `socket` is for the shims. */
int wf_cluster_open(wf_scope *s, wf_cluster **cluster, const char **socket,
                    const wf_cluster_settings *settings, wf_stats *stats);
uint64_t wf_cluster_slots(const wf_cluster *cluster);
/* Hands out units and passes results on, without waiting. Fails if no node is left. */
int wf_cluster_step(wf_scope *s, wf_cluster *cluster);
/* Of all nodes together; its `detail` names each. */
wf_build_report wf_cluster_report(wf_scope *s, const wf_cluster *cluster);

#endif
