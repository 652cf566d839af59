/*
 * The file in which all the processes of a build note what they read. Each line is a kind, a space
 * and a name:
 *
 *   started            a Python process is being watched
 *   variable, module   a shell pattern for environment variables; a top-level Python module
 *   file, written      the absolute path of a file that was read; of one that the build wrote
 *   repair             the name of a rule that a unit has needed
 *   folder             one in which any header may have been read
 */
#ifndef WF_THROTTLE_TRACE_H
#define WF_THROTTLE_TRACE_H

#include "toolchain/invocation.h"

/* Holds the file's path. Where it is not set, nothing is noted. */
#define WF_TRACE_VARIABLE "_WHEELFIT_TRACE"

int wf_trace_files(wf_scope *s, const wf_strings *paths);
int wf_trace_repair(wf_scope *s, const char *name);
/* Notes all that the arguments name, for a link or a compile that gives no list of its inputs. */
int wf_trace_command(wf_scope *s, const wf_invocation *call);

#endif
