/* The files of torch itself, of which the solver chooses one for an environment that has none. */
#ifndef WF_ARTIFACT_TORCH_H
#define WF_ARTIFACT_TORCH_H

#include "job/job.h"
#include "plan/facts.h"

/* The answer to WF_ASK_TORCHES (torch_index.c). */
int wf_list_torches(wf_scope *s, wf_lookup *lookup, const wf_job *job, const char *place,
                    const wf_specifier *bound);

/* From its label and its metadata, which may leave its stack unknown (torch_build.c). */
int wf_torch_describe(wf_scope *s, wf_torch_build *build, const wf_job *job,
                      const wf_version *version, const wf_candidate *file);
/* Downloads a build whose stack is still unknown, and looks inside. */
int wf_torch_look_inside(wf_scope *s, wf_torch_build *build, const wf_job *job);

#endif
