/* What this machine has to compile with, or can get. */
#ifndef WF_ARTIFACT_COMPILERS_H
#define WF_ARTIFACT_COMPILERS_H

#include "job/job.h"
#include "plan/plan.h"

/* The answer to WF_ASK_TOOLKITS. */
int wf_find_compilers(wf_scope *s, wf_compilers *compilers, wf_job *job,
                      const wf_question *question);

#endif
