/* What `check` advises for a package with problems, and what `check --fix` does about it. */
#ifndef WF_API_CHECK_FIX_H
#define WF_API_CHECK_FIX_H

#include "api/check_subjects.h"
#include "job/job.h"

/* Returns the next steps for a package with these problems, the best first. */
wf_strings wf_remedies(wf_scope *s, const wf_job *job, const wf_subject *subject,
                       const wf_findings *problems);

/* `graph` is of the environment as it is now. The plan is added to `object` as "fix". */
int wf_fix(wf_scope *s, wf_json object, wf_job *job, const wf_graph *graph,
           const wf_subject *subject, const wf_findings *problems);

#endif
