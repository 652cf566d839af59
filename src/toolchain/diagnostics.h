/* What the output of a compiler or a build says of its failure. */
#ifndef WF_TOOLCHAIN_DIAGNOSTICS_H
#define WF_TOOLCHAIN_DIAGNOSTICS_H

#include "base/text.h"

/* Returns the first error in a build's output, in at most `most` lines of a readable length. */
const char *wf_first_error(wf_scope *s, const char *output, size_t most);

/* If that error is in a library's header, returns the "a.cu:12" that led there, or else NULL. */
const char *wf_own_line_behind(wf_scope *s, const char *output);

/* True for "a.cpp:1:2: error: " and "a.cu(1): error: ", but not a driver's "clang: error: ". */
bool wf_blames_source(const char *line);

/* Whether a failed compiler says that it, or a child, was killed or ran out of memory. */
bool wf_reports_kill(wf_scope *s, const char *errors);

#endif
