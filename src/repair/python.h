/* Repairs to a package's own Python. No other package sees them. */
#ifndef WF_REPAIR_PYTHON_H
#define WF_REPAIR_PYTHON_H

#include "repair/rules.h"
#include "wheel/rewrite.h"

/*
 * Gives the files that are to replace a built wheel's own, and the rules that they follow. An
 * editable's modules stay in `project`, so its wheel gets a hook instead. For others that is NULL.
 */
int wf_repair_python(wf_scope *s, wf_new_files *files, wf_rules *used, const char *wheel,
                     const char *project, const wf_host *host);

/* A package called `name` that, once imported, repairs each module of `project` as it is imported.
 */
wf_new_files wf_import_hook(wf_scope *s, const char *name, const char *project,
                            const wf_rules *rules);

#endif
