/* How long a compile will take. */
#ifndef WF_ARTIFACT_DURATION_H
#define WF_ARTIFACT_DURATION_H

#include "job/job.h"
#include "plan/plan.h"

/* In seconds, by its recipe, or for a repeated build by the last time; 0 if neither can tell. */
uint64_t wf_compile_estimate(wf_scope *s, const wf_job *job, const wf_choice *choice);

/* Records how long the question's choice took to compile, for later estimates. */
void wf_remember_duration(wf_scope *s, const wf_job *job, const wf_question *question);

#endif
