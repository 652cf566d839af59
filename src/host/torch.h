#ifndef WF_HOST_TORCH_H
#define WF_HOST_TORCH_H

#include "fit/host.h"

/* Reads torch's facts from its files, without importing it. `folder` is NULL if there is none. */
wf_torch wf_torch_read(wf_scope *s, const char *folder);
/* The NGC release that a version such as 2.8.0a0+5228986c39.nv25.06 names; or NULL. */
const wf_version *wf_torch_ngc(wf_scope *s, const wf_version *torch);

#endif
