/* The scripts of a wheel, made to start with one environment's Python. */
#ifndef WF_INSTALL_LAUNCHER_H
#define WF_INSTALL_LAUNCHER_H

#include "base/ini.h"

typedef struct {
    const char *name; /* of its file */
    wf_bytes content;
} wf_launcher;

typedef WF_LIST(wf_launcher) wf_launchers;

/* Returns the console and GUI scripts among the entry points, which may be NULL. */
wf_ini wf_entry_scripts(wf_scope *s, const char *entry_points);
/* Makes a launcher for each of those. */
int wf_launchers_make(wf_scope *s, wf_launchers *launchers, const char *entry_points,
                      const char *python);

/* Returns the script with its "#!python" line replaced, if it has one. */
wf_bytes wf_script_rewrite(wf_scope *s, wf_bytes script, const char *python);

#endif
