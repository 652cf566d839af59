/* gcc's preprocessed output, cut in two for a precompiled header. */
#ifndef WF_TOOLCHAIN_PREPROCESSED_H
#define WF_TOOLCHAIN_PREPROCESSED_H

#include "base/text.h"

typedef struct {
    const char *start;   /* without the markers of files that add no code, so units share it */
    const char *markers; /* every line marker of the start, which restore the include stack */
    const char *rest;
} wf_cut;

/* Cuts after the opening run of torch's headers. Returns false if there is no safe cut. */
bool wf_cut_after_torch(wf_scope *s, wf_cut *cut, wf_bytes text);

/* Returns the unit's text with the precompiled `header` in place of its start. */
const char *wf_cut_rest(wf_scope *s, const wf_cut *cut, const char *header);

#endif
