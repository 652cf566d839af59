/* Which of pip and uv serves an environment, and whether wheelfit can obey all its settings. */
#ifndef WF_INSTALLER_INSTALLER_H
#define WF_INSTALLER_INSTALLER_H

#include "installer/setting.h"
#include "store/store.h"

/* `named` is "pip", "uv" or NULL. The rest is as for wf_uv_settings_read. */
int wf_installer_read(wf_scope *s, wf_settings *settings, const char *named,
                      const wf_strings *flags, const wf_python *python, bool is_for_project);

/*
 * Fails for the first setting that the installer would obey and wheelfit cannot, and names it. A
 * setting about where packages go counts only if `installs` is set.
 */
int wf_installer_check(wf_scope *s, const wf_settings *settings, const wf_python *python,
                       const wf_store *store, bool installs);

/* Starts a command line that runs `pip VERB` or `uv pip VERB` for this Python. */
int wf_installer_command(wf_scope *s, wf_strings *argv, bool is_uv, const wf_python *python,
                         const char *verb);
/* Returns the folder of this Python's own pip package, or NULL. */
const char *wf_pip_folder(wf_scope *s, const wf_python *python);
/* Returns a text that changes when the installer is upgraded, or NULL if it is not installed. */
const char *wf_installer_stamp(wf_scope *s, bool is_uv, const wf_python *python);

#endif
