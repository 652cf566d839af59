/* A CUDA_HOME in the cache, made of a compiler from elsewhere and the libraries that torch brought.
 */
#ifndef WF_TOOLCHAIN_CUDA_HOME_H
#define WF_TOOLCHAIN_CUDA_HOME_H

#include "fit/host.h"
#include "store/store.h"
#include "wheel/wheel.h"

typedef WF_LIST(wf_wheel) wf_wheels;

/* From NVIDIA's compiler wheels. */
int wf_cuda_home_from_wheels(wf_scope *s, const char **home, const wf_store *store,
                             const wf_wheels *wheels, const wf_host *host);
/* `create` is a conda command that lacks only its --prefix. */
int wf_cuda_home_from_conda(wf_scope *s, const char **home, const wf_store *store,
                            const wf_strings *create, const wf_host *host);

#endif
