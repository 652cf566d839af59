/* Choosing a toolkit and a host compiler that really work together, before anything long. */
#ifndef WF_TOOLCHAIN_TOOLCHAIN_H
#define WF_TOOLCHAIN_TOOLCHAIN_H

#include "fit/host.h"
#include "fit/verdict.h"
#include "store/store.h"
#include "wheel/wheel.h"

typedef struct {
    const char *cxx, *cc;
    bool is_clang;
    const char *name;        /* "gcc 12" */
    const char *programs[3]; /* itself, cc1plus and as; some may be NULL */
    const char *macros;
} wf_host_compiler;

typedef struct {
    const wf_toolkit *toolkit; /* NULL for a build with no GPU code */
    wf_host_compiler host;
    wf_strings includes;  /* headers that torch's NVIDIA packages have and the toolkit lacks */
    const char *identity; /* a hash of the programs' paths and times */
    const char *digest;   /* a hash of their content, which is the same on any machine */
} wf_toolchain;

/*
 * Chooses the first toolkit and host compiler that compile the probe kernel for `gpus`, or with no
 * `toolkits` a host compiler alone. If none will do, fails with WHEELFIT_MISFIT and sets `cause`.
 */
int wf_toolchain_choose(wf_scope *s, wf_toolchain *toolchain, wf_code *cause, const wf_host *host,
                        const wf_toolkits *toolkits, const wf_targets *gpus, const wf_store *store);

/* Returns a text such as "nvcc 13.0 and gcc 12". */
const char *wf_toolchain_text(wf_scope *s, const wf_toolchain *toolchain);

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
