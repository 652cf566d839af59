/* The make rule in which a compiler lists the files that it read. */
#ifndef WF_THROTTLE_DEPFILE_H
#define WF_THROTTLE_DEPFILE_H

#include "toolchain/invocation.h"

/* Returns the inputs, sorted and without repeats. The text may be NULL. */
wf_strings wf_depfile_parse(wf_scope *s, const char *text);

/* Writes the depfile that the call asked for, if it did. */
int wf_depfile_write(wf_scope *s, const wf_invocation *call, const wf_strings *inputs);

#endif
