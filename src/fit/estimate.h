/* How long a compile takes from a cold cache, by its recipe's times. */
#ifndef WF_FIT_ESTIMATE_H
#define WF_FIT_ESTIMATE_H

#include "fit/recipe.h"

/* In seconds; 0 if the recipe or the host does not say enough. A limit of 0 is none. */
uint64_t wf_estimate(const wf_variant *variant, const wf_strings *without, const wf_targets *gpus,
                     const wf_host *host, uint64_t most_jobs, uint64_t most_memory);

#endif
