/*
 * The hooks by which `wheelfit run` learns of its command's installs. They live in a private
 * temporary folder, which WF_HOOKS_VARIABLE names:
 *
 *   site/              run_hook.py as a start-up hook, on PYTHONPATH. It sees pip, `python -m uv`,
 *                      setup.py and the builds of torch's `load`
 *   plain/             first_use.py as one, for run_load_plain.py to copy into an environment
 *   bin/uv             a link to the wheelfit program, on PATH; see helper/stand_in.c
 *   settings.json      wf_hook_settings. The flags may hold passwords
 *   installs, pythons  when wheelfit was installing, and where; see wf_run_audit
 *
 * Without the variable, or once the folder has gone, every hook does nothing.
 */
#ifndef WF_INSTALLER_RUN_HOOKS_H
#define WF_INSTALLER_RUN_HOOKS_H

#include "base/json.h"
#include "fit/host.h"

#define WF_HOOKS_VARIABLE "_WHEELFIT_RUN"
#define WF_HOOKS_SCRIPT "site/sitecustomize.py"
#define WF_HOOKS_INSTALLS "installs"

typedef struct {
    const char *program; /* wheelfit */
    const char *python;  /* for the hooks themselves, or NULL */
    const char *cache;   /* a folder for what they remember from one run to the next */
    wf_strings install_flags, throttle_flags;
} wf_hook_settings;

/* Adds the variables that turn the hooks on. The folder goes with the scope. */
int wf_run_hooks_write(wf_scope *s, const char **folder, wf_strings *environment,
                       const wf_hook_settings *settings);

/* Returns the hooks' folder of the `run` that this process is under, or NULL. */
const char *wf_run_hooks_folder(void);
const cJSON *wf_run_hooks_settings(wf_scope *s, const char *folder);

/* Returns the changes, in wf_command's form, that take those hooks out of our environment. */
wf_strings wf_run_hooks_removal(wf_scope *s, const char *folder);

/*
 * After `wheelfit run`, finds what an installer that went round the hooks has done. The hooks
 * record when wheelfit was at work, as lines of "START END" in nanoseconds. A distribution that
 * appeared at any other time during the command is not its work.
 */

/*
 * Warns of such a torch or extension, in the environment of `python`, in those that the hooks have
 * installed into, and in the virtual environments that are in the working folder.
 */
void wf_run_audit(wf_scope *s, const wf_python *python, const char *hooks, uint64_t started);

#endif
