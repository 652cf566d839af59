/* Builds a wheel from a source with the package's own build system, or finds it in the cache. */
#ifndef WF_BUILDER_BUILD_H
#define WF_BUILDER_BUILD_H

#include "builder/reads.h"
#include "builder/source.h"
#include "installer/pip.h"
#include "net/shared_cache.h"
#include "throttle/supervisor.h"
#include "toolchain/toolchain.h"

/* The gate's verdict on a wheel, reduced to what the builder acts on. */
typedef struct {
    bool fits; /* with no problem overruled */
    bool has_gpu_code, compiles_at_first_use;
    wf_strings problems; /* the names of their codes */
} wf_review;

typedef struct {
    const char *name;
    const wf_source *source;
    const wf_variant *variant; /* or NULL */
    wf_targets gpus;
    wf_strings without;             /* features of the variant, and `kernels` */
    wf_strings kernels;             /* those that its units are named for, if any is left out */
    wf_strings settings;            /* PEP 517's, as "KEY=VALUE" */
    wf_strings variables;           /* changes to our environment, for this package alone */
    wf_strings tools;               /* requirements that are added to the build's own */
    struct wf_tool_pins *tool_pins; /* or NULL */
    const char *stamp;              /* of a source folder; without one, its wheel is not cached */
    const char *guard; /* of an editable that is installed (commit/guard.h); else NULL */
    bool is_editable, no_repair, no_shortcuts;
    bool is_forced;                /* no wheel is taken from the cache, although objects are */
    const wf_toolchain *toolchain; /* NULL for a source that compiles nothing */
    wf_code_set allowed;

    const wf_pip *pip;
    const wf_python *destination; /* the real environment; pip's may be a preview */
    const wf_store *store;
    wf_shared_cache *shared;        /* for its objects; or NULL */
    const char *helper, *build_dir; /* build_dir may be NULL */
    wf_limits limits;
    wf_strings offered; /* the words that --keep could choose from */
    uint64_t estimate;  /* in seconds; 0 if there is none */

    /* Runs the gate on each wheel that is built or found in the cache. */
    int (*review)(wf_scope *s, wf_review *review, void *context, const char *wheel);
    void *context;
} wf_build_request;

typedef struct {
    wf_code cause;         /* of a WHEELFIT_MISFIT */
    const char *metadata;  /* as the project's backend gave it; or NULL */
    const char *wheel;     /* NULL until one has been made or found */
    const wf_reads *reads; /* of the wheel's build; NULL if they are not known */
    bool was_cached;
    wf_build_summary summary;
} wf_build_result;

typedef struct wf_builder wf_builder;
typedef WF_LIST(wf_builder *) wf_builders;

/* A source that compiles nothing is installed as pip would install it. */
static inline bool wf_build_repairs(const wf_build_request *request)
{
    return request->toolchain && !request->no_repair;
}

static inline wf_build_context wf_build_context_of(const wf_build_request *request)
{
    return (wf_build_context){request->name, request->pip->environment, request->store,
                              request->variables, request->destination->prefix};
}

/* A hash of all that decides the wheel on any machine, except the toolchain and the reads. */
const char *wf_build_key(wf_scope *s, const wf_build_request *request);

/* The steps below share one scope and fill in `result`. Each may find the wheel in the cache. */
wf_builder *wf_builder_new(wf_scope *s, wf_build_result *result, const wf_build_request *request);
int wf_build_recall(wf_scope *s, wf_builder *builder);
/* Supplies the build tools, and so finds the failures that show without compiling. */
int wf_build_configure(wf_scope *s, wf_builder *builder, bool reads_metadata);
int wf_build_compile(wf_scope *s, wf_builder *builder);

/*
 * Runs the first attempt of several configured builds under one scheduler. Each still needs
 * wf_build_compile, which finishes or retries it. `failed` is the build that failed, or NULL.
 */
int wf_build_together(wf_scope *s, const wf_builder **failed, wf_builders builders);

#endif
