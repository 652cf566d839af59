/* The GPU code that a library carries, read from headers alone. Damage is WHEELFIT_INVALID. */
#ifndef WF_BINARY_GPU_CODE_H
#define WF_BINARY_GPU_CODE_H

#include "base/bytes.h"
#include "fit/needs.h"

/* A .nv_fatbin section. */
int wf_fatbin_read(wf_scope *s, wf_needs *needs, wf_bytes section);

/* A .hip_fatbin section. A compressed bundle hides its targets, and clears `gpu_code_known`. */
int wf_bundle_read(wf_scope *s, wf_needs *needs, wf_bytes section);

#endif
