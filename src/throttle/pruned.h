/*
 * Compiling a unit from its pruned text; prune/prune.h says why that gives the same program.
 *
 * gcc preprocesses the unit as usual, so its list of inputs, and with that its key in the cache, is
 * that of a plain compile. nvcc has its host compiler do the preprocessing, and is given one that
 * prunes the result.
 */
#ifndef WF_THROTTLE_PRUNED_H
#define WF_THROTTLE_PRUNED_H

#include "base/process.h"
#include "toolchain/invocation.h"
#include "toolchain/overlay.h"

/* False also if this command has once failed pruned, and then compiled whole. */
bool wf_may_prune(wf_scope *s, const wf_shim_config *config, const char *compiler,
                  const wf_invocation *call);
void wf_remember_unprunable(wf_scope *s, const wf_shim_config *config, const char *compiler,
                            const wf_invocation *call, const char *error);

/* Changes a compiler's whole command to one that prunes. */
void wf_make_pruning(wf_scope *s, wf_command *command, const wf_shim_config *config,
                     wf_dialect dialect);

/* Runs in the place of gcc. Unless `is_done` is set, the caller is to run gcc as it was asked. */
int wf_run_pruning(wf_scope *s, bool *is_done, int *status, const char *compiler,
                   const char *const *arguments);

#endif
