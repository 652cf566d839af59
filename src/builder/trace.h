/* Watching what a build reads, and sorting the trace (throttle/trace.h) into what counts. */
#ifndef WF_BUILDER_TRACE_H
#define WF_BUILDER_TRACE_H

#include "builder/hooks.h"

/* Adds the variables that turn tracing on, and a folder that must be on Python's path. */
int wf_trace_start(wf_scope *s, wf_strings *environment, wf_strings *python_folders,
                   const wf_hooks *hooks);

/* Returns NULL if the reads are not known, as when a file changed during the build. */
wf_reads *wf_trace_finish(wf_scope *s, const wf_hooks *hooks);

/* Returns a folder from which every Python process of the build can import. */
const char *wf_trace_python_folder(wf_scope *s, const wf_hooks *hooks);

/* Returns the names of the repair rules that the build's units have needed so far. */
wf_strings wf_trace_repairs(wf_scope *s, const wf_hooks *hooks);

#endif
