/* The CUDA libraries whose headers torch's own include; index/toolkits.json lists them. */
#ifndef WF_TOOLCHAIN_CUDA_LIBRARIES_H
#define WF_TOOLCHAIN_CUDA_LIBRARIES_H

#include "fit/host.h"

typedef struct {
    const char *header;
    const char *wheel, *conda; /* the packages that have it */
    const char *extra;         /* of the package that pins NVIDIA's wheels */
    const char *folder;        /* of the header, if it came with torch; else NULL */
} wf_cuda_library;

typedef WF_LIST(wf_cuda_library) wf_cuda_libraries;

wf_cuda_libraries wf_cuda_libraries_find(wf_scope *s, const wf_torch *torch);

/* The folders of the NVIDIA packages beside torch, each with an include/ or a lib/. */
wf_strings wf_torch_nvidia_folders(wf_scope *s, const wf_torch *torch);

#endif
