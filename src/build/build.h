/* From a source to a wheel, with the package's own build system, by way of the cache. */
#ifndef WF_BUILD_BUILD_H
#define WF_BUILD_BUILD_H

#include "build/source.h"
#include "install/installer.h"
#include "throttle/supervisor.h"
#include "toolchain/toolchain.h"

/* What the gate makes of a wheel. */
typedef struct {
    bool fits; /* with no problem overruled */
    bool has_gpu_code, compiles_at_first_use;
} wf_review;

typedef struct {
    const char *name;
    const wf_source *source;
    const wf_variant *variant; /* or NULL */
    wf_targets gpus;
    wf_strings without; /* features of the variant */
    const wf_toolchain *toolchain;
    wf_code_set allowed;

    const wf_installer *installer;
    const wf_store *store;
    const char *helper, *build_dir; /* the second may be NULL */
    wf_limits limits;

    /* Called with the source's PKG-INFO, or NULL, before the compile. */
    int (*approve)(wf_scope *s, void *context, const char *metadata);
    /* Called for each wheel that is made or found in the cache. */
    int (*review)(wf_scope *s, wf_review *review, void *context, const char *wheel);
    void *context;
} wf_build_request;

typedef struct {
    const char *wheel;
    bool was_cached;
    wf_build_summary summary;
    wf_code cause; /* of a WHEELFIT_MISFIT */
} wf_build_result;

int wf_build(wf_scope *s, wf_build_result *result, const wf_build_request *request);

#endif
