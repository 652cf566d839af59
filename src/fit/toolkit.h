/* Whether a CUDA or ROCm toolkit can compile for a torch and its GPUs. */
#ifndef WF_FIT_TOOLKIT_H
#define WF_FIT_TOOLKIT_H

#include "fit/recipe.h"

/* The SM number by which this nvcc knows the GPU; 0 if it does not. */
unsigned wf_nvcc_spelling(const wf_version *nvcc, const wf_target *gpu);
unsigned wf_nvcc_oldest(const wf_version *nvcc);

/* The host's toolkits that suit, in its order. With none, refuses. */
wf_toolkits wf_judge_toolkits(wf_scope *s, wf_verdict *verdict, const wf_host *host,
                              const wf_variant *variant, const wf_targets *gpus);

#endif
