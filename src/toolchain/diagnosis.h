#ifndef WF_TOOLCHAIN_DIAGNOSIS_H
#define WF_TOOLCHAIN_DIAGNOSIS_H

#include "base/text.h"

/* The cause of a failure in a build's output, in at most `most` lines of a readable length. */
const char *wf_first_error(wf_scope *s, const char *output, size_t most);

/* "a.cpp:1:2: error: " and "a.cu(1): error: ", but not a driver's own "clang: error: ". */
bool wf_blames_source(const char *line);

/* Whether a failed compiler says that it, or a child, was killed or ran out of memory. */
bool wf_tells_of_kill(wf_scope *s, const char *errors);

#endif
