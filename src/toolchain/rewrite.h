/*
 * Rewriting a compiler's flags: narrowing its GPU targets, and raising its C++ standard to torch's.
 *
 * For each GPU, the best listed target is its own cubin, with a suffix before one without; then a
 * family or plain cubin that runs on it; else the newest usable arch=, compiled for it. arch=
 * itself stays, since it sets __CUDA_ARCH__, unless this nvcc has dropped it. A command with no
 * usable target keeps its first: other units may serve the GPU, and the gate decides.
 * docs/compiling.md has the rules for device links, -dlto and commands with one target.
 */
#ifndef WF_TOOLCHAIN_REWRITE_H
#define WF_TOOLCHAIN_REWRITE_H

#include "fit/host.h"
#include "toolchain/invocation.h"

typedef struct {
    wf_strings arguments;
    wf_targets unlisted; /* GPUs served by code that the package does not list for them */
    wf_targets unserved; /* GPUs for which this command has no usable code */
} wf_narrowed;

/* Both leave a command alone if they cannot read it. `nvcc` is the toolkit's CUDA version. */
wf_narrowed wf_narrow_nvcc(wf_scope *s, const wf_strings *arguments, const wf_targets *gpus,
                           const wf_version *nvcc);
wf_narrowed wf_narrow_hipcc(wf_scope *s, const wf_strings *arguments, const wf_targets *gpus);

/*
 * Call this when nvcc has failed. If a GPU's plain target lacked an instruction, that target gets
 * the suffix "a" and the GPU is returned. Otherwise it returns NULL.
 */
const wf_target *wf_add_needed_suffix(wf_scope *s, wf_strings *arguments, const wf_targets *gpus,
                                      const char *errors);

/* Returns 20 if torch needs C++20, and 0 if its headers are not here or do not say. */
unsigned wf_standard_of_torch(wf_scope *s, const wf_torch *torch);

/*
 * Raises -std to what the torch on the command's own include path needs, so a bundled library that
 * never sees torch keeps its standard. Returns the new one, or 0 if nothing changed.
 */
unsigned wf_standard_raise(wf_scope *s, wf_invocation *call);

#endif
