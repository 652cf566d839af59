#ifndef WF_HOST_TOOLKIT_H
#define WF_HOST_TOOLKIT_H

#include "fit/host.h"

/* Lists every working nvcc and hipcc in the host, the user's choice first; or only `chosen`. */
int wf_toolkits_find(wf_scope *s, wf_host *host, const char *chosen);

const char *wf_toolkit_compiler(wf_scope *s, const wf_toolkit *toolkit);

#endif
