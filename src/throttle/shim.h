/* The shim's side of a compile: the cache, the supervisor's permission, retries. */
#ifndef WF_THROTTLE_SHIM_H
#define WF_THROTTLE_SHIM_H

#include "toolchain/invocation.h"
#include "toolchain/overlay.h"

typedef struct {
    int status;
    wf_buffer output, errors;
} wf_unit_result;

/* Narrows the targets, raises the standard, and gives nvcc one thread and our host compiler. */
void wf_unit_adapt(wf_scope *s, wf_invocation *call, const wf_shim_config *config, int channel);

/* A shim's exit status when its supervisor has gone or hung up: sysexits.h's "try again". */
enum { WF_UNIT_ABANDONED = 75 };

/* Offers a unit to other machines. Unless `is_done` is set, it is ours to run. */
typedef int wf_unit_delegate(wf_scope *s, bool *is_done, wf_unit_result *result,
                             const wf_invocation *call, const wf_strings *shim_command);

/* If the compiler itself fails, this succeeds and the result has its status. */
int wf_unit_compile(wf_scope *s, wf_unit_result *result, const char *compiler,
                    const wf_invocation *call, const wf_shim_config *config, int channel,
                    wf_unit_delegate *delegate);

/* Set for a ninja whose units parallel_compile.py has announced already. */
#define WF_ANNOUNCED_VARIABLE "_WHEELFIT_ANNOUNCED"

/* Tells the supervisor that the unit is to come, and returns its expected milliseconds, or 0. */
uint64_t wf_unit_announce(wf_scope *s, int channel, const char *source);

/*
 * If ninja is about to run a file that torch wrote, announces its units and writes a copy in which
 * the longest come first and every nvcc is a shim. Returns the arguments to run ninja with.
 */
int wf_ninja_adapt(wf_scope *s, wf_strings *adapted, const char *const *arguments,
                   const wf_shim_config *config, const char *config_path, int channel);

/* Returns the inputs, sorted and without repeats. The text may be NULL. */
wf_strings wf_depfile_parse(wf_scope *s, const char *text);

/* Writes the depfile that the call asked for, if it did. */
int wf_depfile_write(wf_scope *s, const wf_invocation *call, const wf_strings *inputs);

#endif
