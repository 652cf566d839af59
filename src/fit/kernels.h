/*
 * Attention packages compile one unit for each head size and type, and say so in its name, as in
 * flash_fwd_hdim128_bf16_sm80.cu. A kernel's name is one of those words, such as hdim128 or bf16.
 */
#ifndef WF_FIT_KERNELS_H
#define WF_FIT_KERNELS_H

#include "base/text.h"

/* The error that a function raises in place of an omitted kernel has these words. */
#define WF_CALL_NEEDS ", which this call needs"

/* Returns the 128 of hdim128, or 0 for any other name. */
uint64_t wf_head_size_of(const char *name);
bool wf_is_kernel_name(const char *name);
/* For showing names that are stored in text order. Only the head sizes change places. */
wf_strings wf_sizes_in_order(wf_scope *s, const wf_strings *names);

/* Returns the kernels that a source is named for. A unit with a type and no head size has none. */
wf_strings wf_kernels_of_unit(wf_scope *s, const char *path);
/* The same for all of these sources: the head sizes in rising order, and then the types. */
wf_strings wf_kernels_of_units(wf_scope *s, const wf_strings *paths);
/* Returns those of a package's kernels that a function is for, by its mangled name. */
wf_strings wf_kernels_of_symbol(wf_scope *s, const wf_strings *kernels, const char *symbol);

/*
 * Returns the alternatives to those that are kept. If no head size is kept, all stay; so do types.
 */
wf_strings wf_kernels_omitted(wf_scope *s, const wf_strings *kernels, const wf_strings *keep);

#endif
