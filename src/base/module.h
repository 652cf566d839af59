/*
 * The Python modules of src/python/_wheelfit, which are compiled into the library. A module always
 * comes with the others that it imports, in a package whose name hides none of the user's.
 */
#ifndef WF_BASE_MODULE_H
#define WF_BASE_MODULE_H

#include "base/embedded.h"
#include "base/process.h"

typedef WF_LIST(wf_embedded_file) wf_module_files;

/* The command that calls the module's `main` with whatever arguments are added. `flags` may be
 * NULL. */
wf_strings wf_module_command(wf_scope *s, const char *python, const char *flags,
                             const char *module);
/* What that `main` has returned, or NULL if it failed. */
const cJSON *wf_module_answer(wf_scope *s, const wf_process *child);

/* A self-contained package that calls the module's `start` on import. `arguments` is Python. */
wf_module_files wf_module_package(wf_scope *s, const char *package, const char *module,
                                  const char *arguments);
/* Writes that package, and a sitecustomize.py that imports it, into a folder for PYTHONPATH. */
int wf_module_write_hook(wf_scope *s, const char *folder, const char *package, const char *module);

#endif
