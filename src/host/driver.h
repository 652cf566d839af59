/* The CUDA driver and its GPUs, asked in a child because a driver can hang or crash. */
#ifndef WF_HOST_DRIVER_H
#define WF_HOST_DRIVER_H

#include "base/process.h"
#include "fit/host.h"

/* The helper's hidden command. It prints "driver" and "gpus" as a profile has them. */
#define WF_DRIVER_COMMAND "__driver"

typedef struct {
    const char *helper;
    double timeout;
    bool test; /* launch the probe kernel on each GPU */
} wf_driver_query;

int wf_driver_start(wf_scope *s, wf_process **child, const wf_driver_query *query);

/* Trouble with the driver is a fact about the host, not a failure. */
int wf_driver_finish(wf_scope *s, wf_host *host, wf_process *child, const wf_driver_query *query);

#endif
