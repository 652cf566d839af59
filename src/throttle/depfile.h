/* The make rules in which compilers list the files that they read. */
#ifndef WF_THROTTLE_DEPFILE_H
#define WF_THROTTLE_DEPFILE_H

#include "toolchain/invocation.h"

/* The prerequisites, sorted and without repeats. The text may be NULL. */
wf_strings wf_depfile_parse(wf_scope *s, const char *text);

/* Writes the depfile that the call asked for, if it did. */
int wf_depfile_write(wf_scope *s, const wf_invocation *call, const wf_strings *inputs);

#endif
