/* The GPU code that a library carries, read from headers alone. Damage is WHEELFIT_INVALID. */
#ifndef WF_BINARY_GPU_CODE_H
#define WF_BINARY_GPU_CODE_H

#include "base/bytes.h"
#include "fit/needs.h"

/* A section, and where it is in its file. Reading scattered headers costs less than mapping them.
 */
typedef struct {
    wf_bytes bytes;
    int fd; /* -1 if the bytes are all there is */
    uint64_t offset;
} wf_section;

/* A .nv_fatbin section. */
int wf_fatbin_read(wf_scope *s, wf_needs *needs, wf_section section);

/* A .hip_fatbin section. A compressed bundle hides its targets, and clears `gpu_code_known`. */
int wf_bundle_read(wf_scope *s, wf_needs *needs, wf_section section);

#endif
