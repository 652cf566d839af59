/*
 * Parses torch's headers once for many of gcc's units; nvcc has no precompiled headers.
 *
 * Each unit is preprocessed, and cut where its opening includes of torch end. Units with the very
 * same text before the cut share one precompiled header, so no macro, flag or changed file can make
 * it stale. After any failure the unit is compiled plainly, and its errors are the usual ones.
 */
#ifndef WF_THROTTLE_PRECOMPILED_H
#define WF_THROTTLE_PRECOMPILED_H

#include "toolchain/invocation.h"

/* The folder for a build's headers, of about 700 MB each. Unset: none are made. */
#define WF_HEADERS_VARIABLE "_WHEELFIT_HEADERS"

/* The helper's hidden command: __precompiled make|use COMPILER ARGUMENT... */
#define WF_PRECOMPILED_COMMAND "__precompiled"

/* Returns the words to put before gcc's command, or none if a header cannot serve the unit. */
wf_strings wf_precompiled_launcher(wf_scope *s, const char *helper, const wf_invocation *call,
                                   bool may_make);

/* Returns false if the object must still be compiled in the plain way. */
bool wf_compile_precompiled(wf_scope *s, const char *compiler, const wf_invocation *call,
                            bool may_make);

#endif
