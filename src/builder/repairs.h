/* The repairs that a whole build gets, and what is said of a source that stays too old. */
#ifndef WF_BUILDER_REPAIRS_H
#define WF_BUILDER_REPAIRS_H

#include "builder/hooks.h"

/* Those that a failure or a misfit calls for, and that the build has not been tried with. */
wf_rules wf_build_repairs_for_log(wf_scope *s, const wf_hooks *hooks, const char *log);
wf_rules wf_build_repairs_for_wheel(wf_scope *s, const wf_hooks *hooks, const wf_review *review);

/* Adds what `hooks->repairs` need to a hook's environment, which has the overlay's already. */
int wf_build_repairs_apply(wf_scope *s, wf_strings *environment, const wf_hooks *hooks);

/* Names in a failure all the known causes that no repair has mended, and not only the first. */
void wf_blame_age(wf_scope *s, wf_failure *failure, const wf_hooks *hooks, const char *log);

#endif
