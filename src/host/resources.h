/* The cores and memory that this process may really use. */
#ifndef WF_HOST_RESOURCES_H
#define WF_HOST_RESOURCES_H

#include "base/scope.h"

typedef struct {
    uint64_t cpus;   /* the least of the affinity mask and every enclosing quota */
    uint64_t memory; /* the least of available RAM and the room in every enclosing cgroup */
} wf_resources;

/* `root` is "" for this machine, or a folder that holds a recorded /proc and /sys. */
wf_resources wf_resources_read(wf_scope *s, const char *root);

#endif
