/* Takes from a library the needs that only conda's runtime meets, and that it can do without. */
#ifndef WF_BINARY_REPAIR_H
#define WF_BINARY_REPAIR_H

#include "base/text.h"

/* In place, and moving nothing. Adds a sentence for each change. Any other file is left as it is.
 */
int wf_repair_library(wf_scope *s, wf_strings *changes, const char *path);

#endif
