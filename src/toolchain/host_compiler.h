/* The C++ compilers on this machine. */
#ifndef WF_TOOLCHAIN_HOST_COMPILER_H
#define WF_TOOLCHAIN_HOST_COMPILER_H

#include "fit/host.h"

typedef struct {
    const char *cxx, *cc;
    bool is_clang;
    const char *name;     /* "gcc 12" */
    const char *identity; /* changes whenever the compiler does */
} wf_host_compiler;

/* Paths in order of preference: the user's choice, the default, then others from the newest. */
wf_strings wf_host_compiler_candidates(wf_scope *s, const wf_host *host);

/* Fails with WHEELFIT_MISFIT unless it is a gcc or clang that the host's torch accepts. */
int wf_host_compiler_examine(wf_scope *s, wf_host_compiler *compiler, uint64_t *wanted_gcc,
                             const char *cxx, const wf_host *host);

#endif
