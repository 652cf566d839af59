/* The frame around every public operation: its scope, its document and running out of memory. */
#ifndef WF_API_CONTEXT_H
#define WF_API_CONTEXT_H

#include "execute/job.h"

typedef int wf_operation(wf_scope *s, const wf_call *call);

int wf_operate(wheelfit *wf, const char *name, wf_operation *operation,
               const char *const *arguments);

#endif
