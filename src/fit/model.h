/* What the models of --for-model need of an attention package. */
#ifndef WF_FIT_MODEL_H
#define WF_FIT_MODEL_H

#include "base/text.h"

typedef struct {
    WF_LIST(uint64_t) head_sizes;
    wf_strings types;                        /* as kernels are named: bf16, fp16 */
    bool may_use_any_size, may_use_any_type; /* so the list above is not whole */
    wf_strings unused;                       /* the features that they surely do without */
} wf_model;

/* Returns the words of the --keep that suits the model, from among a package's kernels. */
wf_strings wf_model_kernels(wf_scope *s, const wf_model *model, const wf_strings *kernels);

/* Returns the features that it does not need, if these kernels are kept. */
wf_strings wf_model_unused(wf_scope *s, const wf_model *model, const wf_strings *kept);

#endif
