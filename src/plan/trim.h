/*
 * What a build leaves out, by --without, --keep and --for-model. A recipe may list a package's
 * kernels. Otherwise they are known only once its source has been read, from its units' names.
 */
#ifndef WF_PLAN_TRIM_H
#define WF_PLAN_TRIM_H

#include "plan/plan.h"

/* Returns the package's `without`, and all that its recipe lets the request leave out. */
wf_strings wf_omitted_by_recipe(wf_scope *s, const wf_package *package,
                                const wf_plan_request *request);

/* Whether the names of a source's units decide what its build leaves out. */
bool wf_trims_by_name(const wf_package *package, const wf_plan_request *request);
/* Returns the package's `without`, and those of such a source's kernels that are not wanted. */
wf_strings wf_omitted_by_name(wf_scope *s, const wf_package *package,
                              const wf_plan_request *request, const wf_strings *kernels);

/* Sets the choice's `without` and `kernels`. `source` is NULL unless it is trimmed by name. */
void wf_choose_features(wf_scope *s, wf_choice *choice, const wf_plan_request *request,
                        const wf_version *version, const wf_evidence *source);
/* Says what --for-model has come to for a build, as the flags that would do the same. */
const char *wf_model_choice_text(wf_scope *s, const wf_choice *choice);

/*
 * Fails if the plan compiles something, and one of the request's `unchecked` words suits nothing.
 */
int wf_check_kept(wf_scope *s, const wf_plan *plan, const wf_plan_request *request);

#endif
