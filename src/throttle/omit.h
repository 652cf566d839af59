/*
 * Leaving units out of a build that lists them. Each becomes an empty object, and at the link the
 * functions that they would have defined become ones that throw, which Python sees as RuntimeError.
 */
#ifndef WF_THROTTLE_OMIT_H
#define WF_THROTTLE_OMIT_H

#include "fit/recipe.h"
#include "toolchain/invocation.h"

/*
 * Returns the variable that makes the shims omit the units of what is in `without`, or NULL if it
 * has none. Those are features of the variant, which may be NULL, or some of a source's `kernels`.
 */
const char *wf_omissions_variable(wf_scope *s, const char *package, const wf_variant *variant,
                                  const wf_strings *kernels, const wf_strings *without);

/* The functions below run in the shim, and read that variable. */
bool wf_has_omissions(void);
bool wf_unit_is_omitted(wf_scope *s, const char *source);
int wf_omit_unit(wf_scope *s, const wf_invocation *call, const char *host_compiler);
/* `status` is the linker's. */
int wf_link_with_stubs(wf_scope *s, int *status, const char *linker, const wf_invocation *call,
                       const char *host_compiler);

#endif
