/* From what an installed package records of itself, to a request for it again. */
#ifndef WF_REQUEST_REPEAT_H
#define WF_REQUEST_REPEAT_H

#include "request/draft.h"

/*
 * Adds a root that replaces an installed package from where it came, built as it was. `problems`
 * may be empty. Fails with WHEELFIT_MISFIT if its source is gone or was never recorded. A
 * dependency is not held to being an extension.
 */
int wf_request_again(wf_scope *s, wf_draft *draft, const wf_dist *dist, const wf_findings *problems,
                     bool is_dependency);

#endif
