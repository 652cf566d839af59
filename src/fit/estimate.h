/* How long a compile takes from a cold cache, by its recipe's times. */
#ifndef WF_FIT_ESTIMATE_H
#define WF_FIT_ESTIMATE_H

#include "fit/recipe.h"

/* Returns seconds, or 0 if the recipe has no counts or the cores or the memory are unknown. */
uint64_t wf_estimate(const wf_variant *variant, const wf_strings *without, size_t gpus,
                     uint64_t cpus, uint64_t memory);

#endif
