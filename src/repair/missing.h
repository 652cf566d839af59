/* The names that a compiler or Python says it cannot find. */
#ifndef WF_REPAIR_MISSING_H
#define WF_REPAIR_MISSING_H

#include "base/text.h"

/*
 * Names are spelt alike for every compiler: "AT_CHECK", "THC/THC.h", "numpy.float". A member has
 * its nearest owner, as in "cub::Max" and "Tensor::is_variable", unless that is "std".
 */
wf_strings wf_missing_names(wf_scope *s, const char *output);

#endif
