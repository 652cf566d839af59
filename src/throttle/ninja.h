/* The shim's side of a ninja run. */
#ifndef WF_THROTTLE_NINJA_H
#define WF_THROTTLE_NINJA_H

#include "toolchain/overlay.h"

/*
 * If ninja is about to run a file that torch wrote, announces its units and writes a copy in which
 * the longest come first and every nvcc is a shim. Returns the arguments to run ninja with.
 */
int wf_ninja_adapt(wf_scope *s, wf_strings *adapted, const char *const *arguments,
                   const wf_shim_config *config, const char *config_path, int channel);

#endif
