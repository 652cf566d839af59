/*
 * Some packages carry one library for each version of a system library, such as FFmpeg, and try
 * them in turn. Those are alternatives: only one of them has to load.
 */
#ifndef WF_HOST_ALTERNATIVES_H
#define WF_HOST_ALTERNATIVES_H

#include "binary/library.h"

/* Sets `varying` for each library that is not optional. It comes before linking. */
void wf_alternatives_find(wf_scope *s, wf_libraries *libraries);

/* Makes optional each one that has a better alternative. `results` has one for each library. */
void wf_alternatives_choose(wf_scope *s, wf_libraries *libraries, const wf_link_result *results);

/* Says once what is missing, if the machine has none of the versions that would do. */
void wf_alternatives_judge(wf_scope *s, wf_verdict *verdict, const wf_libraries *libraries,
                           const wf_link_result *results);

#endif
