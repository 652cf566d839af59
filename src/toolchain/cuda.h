/* The CUDA libraries whose headers torch's own include (index/toolkits.json), and CUDA_HOMEs. */
#ifndef WF_TOOLCHAIN_CUDA_H
#define WF_TOOLCHAIN_CUDA_H

#include "store/store.h"
#include "wheel/wheel.h"

typedef struct {
    const char *header;
    const char *wheel, *conda; /* the packages that have it */
    const char *extra;         /* of the package that pins NVIDIA's wheels */
    const char *folder;        /* of the header, if it came with torch; else NULL */
} wf_cuda_library;

typedef WF_LIST(wf_cuda_library) wf_cuda_libraries;

wf_cuda_libraries wf_cuda_libraries_find(wf_scope *s, const wf_torch *torch);

typedef WF_LIST(wf_wheel) wf_wheels;

/* These two assemble a CUDA_HOME in the cache, from a fetched compiler and torch's libraries. */
int wf_cuda_home_from_wheels(wf_scope *s, const char **home, const wf_store *store,
                             const wf_wheels *wheels, const wf_host *host);
/* `create` is a conda command that lacks only its --prefix. */
int wf_cuda_home_from_conda(wf_scope *s, const char **home, const wf_store *store,
                            const wf_strings *create, const wf_host *host);

#endif
