#ifndef WF_HOST_SYSTEM_H
#define WF_HOST_SYSTEM_H

#include "fit/host.h"

/* Fills in the operating system, CPU, C library, cores and memory. `root` is as in resources.h. */
void wf_system_read(wf_scope *s, wf_host *host, const char *root);
/* Or NULL. */
const wf_version *wf_musl_version(wf_scope *s);

#endif
