/* What the user asks for, gathered from the arguments and from requirements files. */
#ifndef WF_EXECUTE_INPUTS_H
#define WF_EXECUTE_INPUTS_H

#include "execute/job.h"
#include "pep/requirement.h"

typedef struct {
    const char *subject; /* a requirement, a path or a URL; empty for a line that only pip reads */
    wf_strings hashes;   /* SHA-256 */
    const char *line;    /* whole, for pip; NULL for an argument */
    const char *place;   /* "FILE, line N", or NULL */
} wf_input;

typedef struct {
    WF_LIST(wf_input) all;
    wf_strings constraints;
    bool are_hashed, are_too_deep;
    wf_options options; /* the call's, with the sources that the files name */
} wf_inputs;

int wf_inputs_read(wf_scope *s, wf_inputs *inputs, const wf_call *call);

#endif
