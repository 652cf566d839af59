/* gcc's preprocessed output, cut in two for a precompiled header. */
#ifndef WF_TOOLCHAIN_PREPROCESSED_H
#define WF_TOOLCHAIN_PREPROCESSED_H

#include "base/text.h"

typedef struct {
    const char *start;   /* names no file that gives it no code, so that units can share it */
    const char *markers; /* all the start's, which lead back to the place of the cut */
    const char *rest;
} wf_cut;

/* After the last of torch's headers that no other code follows. False if there is no safe cut. */
bool wf_cut_after_torch(wf_scope *s, wf_cut *cut, wf_bytes text);

/* The unit, with `header` in place of its start. */
const char *wf_cut_rest(wf_scope *s, const wf_cut *cut, const char *header);

#endif
