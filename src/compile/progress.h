#ifndef WF_COMPILE_PROGRESS_H
#define WF_COMPILE_PROGRESS_H

#include "compile/crew.h"

/* Reports units done and left, what runs, memory and an estimate. `elapsed` is since the first. */
void wf_show_build_progress(wf_scope *s, const wf_crew *crew, double elapsed);

#endif
