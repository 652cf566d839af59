/* Executables that run with the environment's Python. */
#ifndef WF_INSTALL_SCRIPTS_H
#define WF_INSTALL_SCRIPTS_H

#include "base/text.h"

typedef struct {
    const char *name, *text;
} wf_launcher;

typedef WF_LIST(wf_launcher) wf_launchers;

/* One for each console and GUI script in entry_points.txt, which may be NULL. */
int wf_launchers_make(wf_scope *s, wf_launchers *launchers, const char *entry_points,
                      const char *python);

/* The script with its "#!python" line replaced; unchanged if it has none. */
wf_bytes wf_script_rewrite(wf_scope *s, wf_bytes script, const char *python);

#endif
