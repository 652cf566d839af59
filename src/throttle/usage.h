/* The processes of a build and their memory, from /proc. */
#ifndef WF_THROTTLE_USAGE_H
#define WF_THROTTLE_USAGE_H

#include "base/text.h"

#include <sys/types.h>

typedef struct {
    pid_t pid, group;
    uint64_t resident;
    uint64_t anonymous; /* the part of it that the kernel does not count as available */
} wf_usage;

typedef WF_LIST(wf_usage) wf_usages;

/* Every process that is in the session `session` or in one of the `groups`, which end with 0. */
wf_usages wf_usage_sample(wf_scope *s, pid_t session, const pid_t *groups);

wf_usage wf_usage_of(pid_t pid);

/* Kills the session's processes, stopped ones too. It allocates in no scope. */
void wf_session_kill(pid_t session);

#endif
