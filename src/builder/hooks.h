/* A project's own PEP 517 backend, run with the overlay and with the build tools that it needs. */
#ifndef WF_BUILDER_HOOKS_H
#define WF_BUILDER_HOOKS_H

#include "builder/build.h"
#include "builder/failure.h"
#include "builder/tools.h"
#include "repair/rules.h"

typedef struct {
    const wf_build_request *request;
    wf_strings settings, defines; /* the recipe's variables and macros */
    wf_strings switches;          /* variables that make the project compile, and for the GPU */
    wf_rules repairs, wanted;     /* those in use; those that the last failure calls for */
    wf_build_tools tools;
    const char *folder, *project, *log_path;
    int log;
    wf_strings gpu_sources;
    size_t gpu_units;   /* how many of those the last build compiled */
    bool is_native;     /* it compiled for this very CPU */
    wf_failure failure; /* of the last hook; its status is 0 if that was not the package's own */

    bool needs_gpu_code; /* stop early if setuptools is about to compile no GPU code */
    wf_build_summary summary;
    bool has_built, is_to_blame; /* results of wf_hooks_build_together */
} wf_hooks;

typedef WF_LIST(wf_hooks *) wf_hooks_list;

static inline const wf_host *wf_hooks_host(const wf_hooks *hooks)
{
    return hooks->request->pip->environment->host;
}

/* Supplies the build requirements of the project and of its recipe. */
int wf_hooks_supply_tools(wf_scope *s, wf_hooks *hooks);

/* Sets `metadata` to the wheel's METADATA, or to NULL if the backend needs a build to tell. */
int wf_hooks_describe(wf_scope *s, const char **metadata, wf_hooks *hooks);

int wf_hooks_build(wf_scope *s, const char **wheel, wf_hooks *hooks);
/* Where this sets `has_built`, the next wf_hooks_build only reads the backend's answer. */
int wf_hooks_build_together(wf_scope *s, const wf_hooks_list *all);

#endif
