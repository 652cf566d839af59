/* The whole host, from this machine and from what the user states. */
#ifndef WF_HOST_PROBE_H
#define WF_HOST_PROBE_H

#include "host/driver.h"
#include "host/python.h"

typedef struct {
    /* The options of the same names; each may be NULL. */
    const char *gpu, *driver_cuda, *host, *toolkit, *sysroot;
    wf_python_query python;
    wf_driver_query driver;
    bool is_skipped;       /* the operation is about no host */
    bool profile_is_whole; /* given a profile, probe nothing */
    bool find_toolkits, may_recall_python;
    bool python_is_optional; /* unless --python names one */
} wf_probe_settings;

int wf_host_probe(wf_scope *s, wf_host *host, const wf_probe_settings *settings);

#endif
