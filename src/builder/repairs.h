/* The repairs that a whole build gets, and what is said of a source that stays too old. */
#ifndef WF_BUILDER_REPAIRS_H
#define WF_BUILDER_REPAIRS_H

#include "builder/hooks.h"

/*
 * Sets `hooks->wanted` to the repairs that a failed build's log calls for and that have not been
 * tried. Names in `failure` all the known causes that no repair mends, and not only the first.
 */
void wf_build_repairs_for_log(wf_scope *s, wf_failure *failure, wf_hooks *hooks, const char *log);
/* Returns the repairs that the wheel's problems call for and that have not been tried. */
wf_rules wf_build_repairs_for_wheel(wf_scope *s, const wf_hooks *hooks, const wf_review *review);

/* Adds what `hooks->repairs` need to a hook's environment, which has the overlay's already. */
int wf_build_repairs_apply(wf_scope *s, wf_strings *environment, const wf_hooks *hooks);

#endif
