/* The whole host, from this machine and from what the user states. */
#ifndef WF_HOST_PROBE_H
#define WF_HOST_PROBE_H

#include "host/driver.h"

typedef struct {
    /* The options of the same names; each may be NULL. */
    const char *python, *gpu, *driver_cuda, *host, *toolkit;
    wf_driver_query driver;
    bool profile_is_whole; /* given a profile, probe nothing */
    bool find_toolkits;
    bool python_is_optional; /* unless --python names one */
} wf_probe_settings;

int wf_host_probe(wf_scope *s, wf_host *host, const wf_probe_settings *settings);

#endif
