#ifndef WF_HOST_RUNTIME_H
#define WF_HOST_RUNTIME_H

#include "binary/loader.h"

/* The host's Python process just after `import torch`; NULL unless that torch is on this machine.
 */
const wf_loader *wf_runtime_after_import(wf_scope *s, const wf_host *host);

#endif
