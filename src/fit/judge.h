/* Needs against a host: the one judgement behind ranking, gating and auditing. */
#ifndef WF_FIT_JUDGE_H
#define WF_FIT_JUDGE_H

#include "fit/needs.h"

/* Adds its findings to `verdict`. `gpus` are those of the host that the package is to serve. */
void wf_judge(wf_scope *s, wf_verdict *verdict, const wf_needs *needs, const wf_host *host,
              const wf_targets *gpus);

/* Only the GPU stack: torch's against the one needed, and the driver against both. */
void wf_judge_stack(wf_scope *s, wf_verdict *verdict, const wf_stack *needed, const wf_host *host);

/* A nightly, NGC or vendor build, which is not the release of its number. */
bool wf_torch_is_snapshot(const wf_version *torch);
/* The torch that a binary built against this one can use. */
const wf_specifier *wf_torch_series(wf_scope *s, const wf_version *torch);

#endif
