/* Watching what a build reads, and sorting the trace (throttle/trace.h) into what counts. */
#ifndef WF_BUILDER_TRACE_H
#define WF_BUILDER_TRACE_H

#include "builder/hooks.h"

/* Adds the changes that start the watching, and a folder that must be on Python's path. */
int wf_trace_start(wf_scope *s, wf_strings *environment, wf_strings *python_folders,
                   const wf_hooks *hooks);

/* NULL if it is not known, as when a file changed while the build was running. */
wf_reads *wf_trace_finish(wf_scope *s, const wf_hooks *hooks);

/* Every Python process of the build can import from it. */
const char *wf_trace_python_folder(wf_scope *s, const wf_hooks *hooks);

/* The names of the rules that its units have needed so far. */
wf_strings wf_trace_repairs(wf_scope *s, const wf_hooks *hooks);

#endif
