#ifndef WF_COMPILE_DIAGNOSIS_H
#define WF_COMPILE_DIAGNOSIS_H

#include "base/text.h"

/* The cause of a failure in a build's output, in at most `most` lines of a readable length. */
const char *wf_first_error(wf_scope *s, const char *output, size_t most);

#endif
