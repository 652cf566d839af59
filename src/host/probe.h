/* The whole host, from this machine and from what the user states. */
#ifndef WF_HOST_PROBE_H
#define WF_HOST_PROBE_H

#include "host/python.h"

/* The helper's hidden command. It prints "driver" and "gpus" as a profile has them. */
#define WF_DRIVER_COMMAND "__driver"

/* The CUDA driver is asked in a child, because it can hang or crash. */
typedef struct {
    const char *helper;
    double timeout;
    bool test; /* launch the probe kernel on each GPU */
} wf_driver_query;

int wf_driver_start(wf_scope *s, wf_process **child, const wf_driver_query *query);

/* Trouble with the driver is a fact about the host, not a failure. */
int wf_driver_finish(wf_scope *s, wf_host *host, wf_process *child, const wf_driver_query *query);

typedef struct {
    /* The options of the same names; each may be NULL. */
    const char *gpu, *driver_cuda, *host, *toolkit, *sysroot;
    wf_python_query python;
    wf_driver_query driver;
    bool is_skipped;       /* the operation is about no host */
    bool profile_is_whole; /* given a profile, probe nothing */
    bool sees_to_journal;  /* the command recovers an unfinished install, so none is warned of */
    bool find_toolkits, may_recall_python;
    bool python_is_optional; /* unless --python names one */
} wf_probe_settings;

int wf_host_probe(wf_scope *s, wf_host *host, const wf_probe_settings *settings);

/* The cores and memory that this process may really use. */
typedef struct {
    uint64_t cpus;   /* the least of the affinity mask and every enclosing quota */
    uint64_t memory; /* the least of available RAM and the room in every enclosing cgroup */
} wf_resources;

/* `root` is "" for this machine, or a folder that holds a recorded /proc and /sys. */
wf_resources wf_resources_read(wf_scope *s, const char *root);

/* Adds the visible AMD GPUs, from the kernel's kfd topology. `root` is as above. */
void wf_rocm_gpus_read(wf_scope *s, wf_host *host, const char *root);

/* Lists every working nvcc and hipcc, the preferred first. With `chosen`, only that is listed. */
int wf_toolkits_find(wf_scope *s, wf_host *host, const char *chosen);

const char *wf_toolkit_compiler(wf_scope *s, const wf_toolkit *toolkit);

#endif
