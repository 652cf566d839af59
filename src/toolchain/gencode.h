/* Narrowing a compiler's GPU targets to the ones that are needed. docs/compiling.md has the rules.
 */
#ifndef WF_TOOLCHAIN_GENCODE_H
#define WF_TOOLCHAIN_GENCODE_H

#include "fit/target.h"

typedef struct {
    wf_strings arguments;
    wf_targets unlisted; /* GPUs served by code that the package does not list for them */
    wf_targets unserved; /* GPUs for which this command has no usable code */
} wf_narrowed;

/* Both leave a command with a form that they do not know unchanged. `nvcc` is its CUDA version. */
wf_narrowed wf_narrow_nvcc(wf_scope *s, const wf_strings *arguments, const wf_targets *gpus,
                           const wf_version *nvcc);
wf_narrowed wf_narrow_hipcc(wf_scope *s, const wf_strings *arguments, const wf_targets *gpus);

#endif
