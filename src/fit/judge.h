/* Needs against a host: the one judgement behind ranking, gating and auditing. */
#ifndef WF_FIT_JUDGE_H
#define WF_FIT_JUDGE_H

#include "fit/recipe.h"

/* Adds its findings to `verdict`. `gpus` are those of the host that the package is to serve. */
void wf_judge(wf_scope *s, wf_verdict *verdict, const wf_needs *needs, const wf_host *host,
              const wf_targets *gpus);

void wf_judge_python(wf_scope *s, wf_verdict *verdict, const wf_specifier *needed,
                     const wf_host *host);
/* Judges only the GPU stack: torch's against the one needed, and the driver against both. */
void wf_judge_stack(wf_scope *s, wf_verdict *verdict, const wf_stack *needed, const wf_host *host);

/* A snapshot is a nightly, NGC or vendor build, which is not the release of its number. */
bool wf_torch_is_snapshot(const wf_version *torch);
/* Returns the versions of torch that a binary built against this one can use. */
const wf_specifier *wf_torch_series(wf_scope *s, const wf_version *torch);

/* Judges a wheel's compatibility tags (PEP 425, 600, 656) against a host. */

void wf_judge_tags(wf_scope *s, wf_verdict *verdict, const wf_tags *tags, const wf_host *host);

/* Whether the wheel claims to hold no compiled code. */
bool wf_tags_are_pure(const wf_tags *tags);

/* Returns the oldest glibc that the platform tags admit, or NULL if they promise nothing. */
const wf_version *wf_tags_glibc(wf_scope *s, const wf_tags *tags);

/* Returns the newest tag of each family that the host accepts. */
wf_strings wf_host_tags(wf_scope *s, const wf_host *host);

/* Returns the SM number by which this nvcc knows the GPU, or 0 if it cannot compile for it. */
unsigned wf_nvcc_spelling(const wf_version *nvcc, const wf_target *gpu);
unsigned wf_nvcc_oldest(const wf_version *nvcc);

/* Returns the host's toolkits that can compile for its torch and GPUs. With none, it refuses. */
wf_toolkits wf_judge_toolkits(wf_scope *s, wf_verdict *verdict, const wf_host *host,
                              const wf_variant *variant, const wf_targets *gpus);

#endif
