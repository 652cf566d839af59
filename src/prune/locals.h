/*
 * Finds the names that a parameter, a local variable or a local alias hides. torch has a function
 * for many a common word, such as `index` or `size`, and each would bring its types with it.
 * Private to prune/.
 */
#ifndef WF_PRUNE_LOCALS_H
#define WF_PRUNE_LOCALS_H

#include "prune/tokens.h"

/* Sets `is_local` where it is certain that a bare name means nothing in a namespace. */
void wf_locals_find(wf_tokens *tokens);

#endif
