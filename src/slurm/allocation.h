/* The Slurm allocation that we run in. */
#ifndef WF_SLURM_ALLOCATION_H
#define WF_SLURM_ALLOCATION_H

#include "base/text.h"

typedef struct {
    const char *name;
    uint64_t cpus;
    uint64_t memory; /* 0 if Slurm does not say */
} wf_allotment;

typedef WF_LIST(wf_allotment) wf_allocation;

int wf_allocation_read(wf_scope *s, wf_allocation *allocation);
/* The start of a command that runs one task on the node, with all that the job has there. */
wf_strings wf_allotment_srun(wf_scope *s, const wf_allotment *node);

#endif
