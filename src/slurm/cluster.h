/* The head of a build that spreads over a Slurm allocation: one worker on each node, by srun. */
#ifndef WF_SLURM_CLUSTER_H
#define WF_SLURM_CLUSTER_H

#include "throttle/supervisor.h"

/*
 * Returns the allocation that we run in as a cluster. It starts only if every node sees the shared
 * paths. `memory` and `jobs` are for each node, and 0 means what Slurm has allotted.
 */
wf_cluster *wf_slurm_cluster(wf_scope *s, const char *helper, uint64_t memory, uint64_t jobs);

#endif
