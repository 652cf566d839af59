/*
 * After `wheelfit run`, finds what an installer that went round the hooks has done. The hooks
 * record when wheelfit was at work, as lines of "START END" in nanoseconds. A distribution that
 * appeared at any other time during the command is not its work.
 */
#ifndef WF_INSTALLER_RUN_AUDIT_H
#define WF_INSTALLER_RUN_AUDIT_H

#include "fit/host.h"

/*
 * Warns of such a torch or extension, in the environment of `python`, in those that the hooks have
 * installed into, and in the virtual environments that are in the working folder.
 */
void wf_run_audit(wf_scope *s, const wf_python *python, const char *hooks, uint64_t started);

#endif
