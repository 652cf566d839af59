#include "fit/model.h"

#include "fit/kernels.h"

/* A head runs in the smallest kernel that holds it. Returns NULL if none does. */
static const char *kernel_for(const wf_strings *kernels, uint64_t size)
{
    const char *best = NULL;
    WF_EACH (kernel, *kernels)
        if (wf_head_size_of(*kernel) >= size &&
            (!best || wf_head_size_of(*kernel) < wf_head_size_of(best)))
            best = *kernel;
    return best;
}

wf_strings wf_model_kernels(wf_scope *s, const wf_model *model, const wf_strings *kernels)
{
    wf_strings keep = {0};
    if (!model->may_use_any_size && WF_ALL(size, model->head_sizes, kernel_for(kernels, *size)))
        WF_EACH (size, model->head_sizes)
            wf_strings_add_once(s, &keep, kernel_for(kernels, *size));
    if (!model->may_use_any_type && WF_ALL(type, model->types, wf_strings_have(kernels, *type)))
        wf_strings_extend(s, &keep, model->types.items);
    return keep;
}

wf_strings wf_model_unused(wf_scope *s, const wf_model *model, const wf_strings *kept)
{
    wf_strings unused = model->unused;
    /* uneven-k is the code for a head that is smaller than its kernel. A kernel that is kept beside
     * the model's own is for a head of which nothing is known. */
    bool fills_kernels =
        !model->may_use_any_size &&
        WF_ALL(size, model->head_sizes, WF_ANY(kernel, *kept, wf_head_size_of(*kernel) == *size)) &&
        WF_ALL(kernel, *kept,
               !wf_head_size_of(*kernel) ||
                   WF_ANY(size, model->head_sizes, wf_head_size_of(*kernel) == *size));
    WF_ADD(s, &unused, fills_kernels ? "uneven-k" : NULL);
    return unused;
}
