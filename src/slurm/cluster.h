/* The head of a build that spreads over a Slurm allocation: one worker on each node, by srun. */
#ifndef WF_SLURM_CLUSTER_H
#define WF_SLURM_CLUSTER_H

#include "throttle/supervisor.h"

/*
 * The allocation that we run in, which starts once every node has shown that it sees all it must.
 * `memory` and `jobs` are for each node; 0 is what it was allotted.
 */
wf_cluster *wf_slurm_cluster(wf_scope *s, const char *helper, uint64_t memory, uint64_t jobs);

#endif
