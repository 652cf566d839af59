/* Choosing a toolkit and a host compiler that really work together, before anything long. */
#ifndef WF_TOOLCHAIN_TOOLCHAIN_H
#define WF_TOOLCHAIN_TOOLCHAIN_H

#include "fit/host.h"
#include "fit/verdict.h"
#include "store/store.h"

typedef struct {
    const char *cxx, *cc;
    bool is_clang;
    const char *name;        /* "gcc 12" */
    const char *programs[3]; /* that it runs; some may be NULL */
    const char *macros;
} wf_host_compiler;

typedef struct {
    const wf_toolkit *toolkit; /* NULL for a build with no GPU code */
    wf_host_compiler host;
    wf_strings includes;  /* headers that torch's NVIDIA packages have and the toolkit lacks */
    const char *identity; /* of these very files, where they are */
    const char *digest;   /* of their content */
} wf_toolchain;

/*
 * The first pair that compiles the probe kernel for `gpus`. With no `toolkits`, a host compiler
 * alone. If there is none, fails with WHEELFIT_MISFIT and sets `cause`.
 */
int wf_toolchain_choose(wf_scope *s, wf_toolchain *toolchain, wf_code *cause, const wf_host *host,
                        const wf_toolkits *toolkits, const wf_targets *gpus, const wf_store *store);

/* "nvcc 13.0 and gcc 12". */
const char *wf_toolchain_text(wf_scope *s, const wf_toolchain *toolchain);

#endif
