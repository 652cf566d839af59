/* AMD's GPUs, from the kernel's kfd topology. */
#ifndef WF_HOST_ROCM_H
#define WF_HOST_ROCM_H

#include "fit/host.h"

/* Adds the visible ones to the host. `root` is as in resources.h. */
void wf_rocm_gpus_read(wf_scope *s, wf_host *host, const char *root);

#endif
