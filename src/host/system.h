#ifndef WF_HOST_SYSTEM_H
#define WF_HOST_SYSTEM_H

#include "fit/host.h"

/* Fills in the operating system, CPU, C library, cores and memory. */
void wf_system_read(wf_scope *s, wf_host *host);

#endif
