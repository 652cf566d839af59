/* What the user asks for, gathered from the arguments and from requirements files. */
#ifndef WF_OPS_WISHES_H
#define WF_OPS_WISHES_H

#include "api/context.h"
#include "pep/requirement.h"

typedef struct {
    const char *subject; /* a requirement, a path or a URL; empty for a line that only pip reads */
    wf_strings hashes;   /* SHA-256 */
    const char *line;    /* whole, for pip; NULL for an argument */
    const char *place;   /* "FILE, line N", or NULL */
} wf_wish;

typedef struct {
    WF_LIST(wf_wish) all;
    wf_strings constraints;
    bool are_hashed;
    wf_options options; /* the call's, with the sources that the files name */
} wf_wishes;

int wf_wishes_read(wf_scope *s, wf_wishes *wishes, const wf_call *call);

#endif
