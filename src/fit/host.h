/* What a machine and one Python environment offer. NULL, 0 and WF_UNKNOWN mean "not known". */
#ifndef WF_FIT_HOST_H
#define WF_FIT_HOST_H

#include "fit/target.h"
#include "pep/requirement.h"

typedef enum { WF_UNKNOWN, WF_NO, WF_YES } wf_maybe;

/* The GPU software that torch, or an extension, was built for. */
typedef enum { WF_STACK_UNKNOWN, WF_STACK_CPU, WF_STACK_CUDA, WF_STACK_ROCM } wf_stack_kind;

typedef struct {
    wf_stack_kind kind;
    const wf_version *version; /* may be a major alone */
} wf_stack;

/* Where each part of a wheel goes. */
typedef struct {
    const char *purelib, *platlib, *scripts, *headers, *data;
} wf_scheme;

typedef enum { WF_OWN_SITE, WF_USER_SITE, WF_TARGET_FOLDER } wf_destination;

typedef struct {
    const wf_version *version;
    const char *abi; /* cp312, cp313t */
    wf_marker_environment markers;

    /* The rest is known only for an interpreter on this machine. */
    const char *executable, *prefix, *base_prefix, *include;
    wf_destination destination;
    wf_scheme scheme;
    wf_strings path;
    wf_strings hidden; /* in a preview, the metadata folders on the path that count as removed */
    bool is_virtual, is_conda, has_pip;
    bool is_embedded; /* a ._pth file beside it sets its path, and it ignores PYTHONPATH */
    const char *externally_managed; /* the PEP 668 marker file, if it applies */
} wf_python;

typedef struct {
    wf_maybe installed;
    const wf_version *version;
    wf_stack stack;
    wf_maybe cxx11_abi;
    const wf_version *ngc; /* the release of NVIDIA's container that it came with */
    const char *folder;
    bool is_planned; /* the command is about to bring it */
} wf_torch;

typedef struct {
    wf_maybe usable;
    const wf_version *cuda;
    const char *status, *message; /* why it is not usable, or has no GPU */
} wf_driver;

typedef struct {
    wf_target target;
    const char *name;
    uint64_t memory;
    bool integrated;
    const char *test; /* "passed", or what went wrong; NULL if not run */
} wf_gpu;

typedef WF_LIST(wf_gpu) wf_gpus;

typedef struct {
    wf_stack stack;
    const char *path; /* its root, as CUDA_HOME would name it */
} wf_toolkit;

typedef WF_LIST(wf_toolkit) wf_toolkits;

#define WF_VISIBLE_GPUS "the visible GPUs"

typedef struct {
    const char *os, *arch;
    const char *distribution, *kernel, *model; /* for people */
    bool is_wsl, is_jetson;
    const char *libc; /* glibc or musl */
    const wf_version *libc_version;
    wf_python python;
    wf_torch torch;
    wf_driver driver;
    wf_gpus gpus;
    const char *gpu_source; /* where `gpus` came from, for people */
    wf_toolkits toolkits;
    uint64_t cpus, memory;
} wf_host;

static inline bool wf_is_windows(const wf_host *host)
{
    return wf_equal(host->os, "windows");
}

static inline wf_maybe wf_maybe_of(bool known)
{
    return known ? WF_YES : WF_NO;
}

/* Returns a text such as "CUDA 12.8", "ROCm" or "the CPU only". */
const char *wf_stack_text(wf_scope *s, const wf_stack *stack);
const char *wf_stack_compiler(wf_stack_kind kind);
/* Spells a release as NVIDIA does: "25.06". */
const char *wf_ngc_text(wf_scope *s, const wf_version *release);

/* Returns the distinct targets among the host's GPUs that its torch could use. */
wf_targets wf_host_targets(wf_scope *s, const wf_host *host);

#endif
