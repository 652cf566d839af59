/* Environment markers (PEP 508), such as `sys_platform == "linux" and extra == "dev"`. */
#ifndef WF_PEP_MARKER_H
#define WF_PEP_MARKER_H

#include "base/text.h"

typedef enum {
    WF_PYTHON_VERSION,
    WF_PYTHON_FULL_VERSION,
    WF_IMPLEMENTATION_VERSION,
    WF_PLATFORM_RELEASE,
    WF_LAST_VERSION_VARIABLE = WF_PLATFORM_RELEASE,
    WF_IMPLEMENTATION_NAME,
    WF_OS_NAME,
    WF_PLATFORM_MACHINE,
    WF_PLATFORM_PYTHON_IMPLEMENTATION,
    WF_PLATFORM_SYSTEM,
    WF_PLATFORM_VERSION,
    WF_SYS_PLATFORM,
    WF_EXTRA,
    WF_MARKER_VARIABLES,
} wf_marker_variable;

extern const char *const wf_marker_names[WF_MARKER_VARIABLES];

/* A NULL value is the empty string. */
typedef struct {
    const char *values[WF_MARKER_VARIABLES];
} wf_marker_environment;

bool wf_marker_is_valid(wf_scope *s, const char *marker);

/* Fails on a malformed marker and on a comparison that has no meaning. */
int wf_marker_evaluate(wf_scope *s, bool *holds, const char *marker,
                       const wf_marker_environment *environment);

#endif
