#ifndef WF_HOST_TORCH_H
#define WF_HOST_TORCH_H

#include "fit/host.h"

/* Reads torch's facts from its files, without importing it. `folder` is NULL if there is none. */
wf_torch wf_torch_read(wf_scope *s, const char *folder);

#endif
