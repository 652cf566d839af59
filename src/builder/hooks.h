/* A project's own PEP 517 backend: running it, watching it, and mending what it makes. */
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

/* Adds the variables that turn tracing on, and a folder that must be on Python's path. */
int wf_trace_start(wf_scope *s, wf_strings *environment, wf_strings *python_folders,
                   const wf_hooks *hooks);

/* Returns NULL if the reads are not known, as when a file changed during the build. */
wf_reads *wf_trace_finish(wf_scope *s, const wf_hooks *hooks);

/* Returns a folder from which every Python process of the build can import. */
const char *wf_trace_python_folder(wf_scope *s, const wf_hooks *hooks);

/* Returns the names of the repair rules that the build's units have needed so far. */
wf_strings wf_trace_repairs(wf_scope *s, const wf_hooks *hooks);

/*
 * Sets `hooks->wanted` to the repairs that a failed build's log calls for and that have not been
 * tried. Names in `failure` all the known causes that no repair mends, and not only the first.
 */
void wf_build_repairs_for_log(wf_scope *s, wf_failure *failure, wf_hooks *hooks, const char *log);
/* Returns the repairs that the wheel's problems call for and that have not been tried. */
wf_rules wf_build_repairs_for_wheel(wf_scope *s, const wf_hooks *hooks, const wf_review *review);

/* Adds what `hooks->repairs` need to a hook's environment, which has the overlay's already. */
int wf_build_repairs_apply(wf_scope *s, wf_strings *environment, const wf_hooks *hooks);

/*
 * Changes the wheel in place, and for an editable the files in its folder. Paths into a preview, in
 * libraries and in texts, become the real environment's. `names_environment` says whether a path
 * remains that leads into this environment, apart from those by which a library finds torch's.
 */
int wf_relocate_wheel(wf_scope *s, bool *names_environment, const char *path,
                      const wf_hooks *hooks);

#endif
