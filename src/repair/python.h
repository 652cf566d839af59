/* Repairs to a package's own Python. No other package sees them. */
#ifndef WF_REPAIR_PYTHON_H
#define WF_REPAIR_PYTHON_H

#include "repair/rules.h"
#include "wheel/rewrite.h"

/*
 * Finds the files that are to replace a built wheel's own, and the rules that they follow.
 * `project` is NULL except for an editable, whose modules stay there and whose wheel gets an import
 * hook.
 */
int wf_repair_python(wf_scope *s, wf_new_files *files, wf_rules *used, const char *wheel,
                     const char *project, const wf_host *host);

/* Returns a package `name` whose import hook repairs each module of `project` as it loads. */
wf_new_files wf_import_hook(wf_scope *s, const char *name, const char *project,
                            const wf_rules *rules);

#endif
