/* What pip or uv is to do for a request. */
#ifndef WF_DRIVER_INSTALLER_TASK_H
#define WF_DRIVER_INSTALLER_TASK_H

#include "job/job.h"
#include "plan/plan.h"

/* The request's lines and these requirements, beside these choices. */
wf_pip_task wf_pip_task_for(wf_scope *s, const wf_job *job, const wf_plan_request *request,
                            const wf_choices *choices, const wf_requirements *requirements);
/* The task while there is no torch yet, and so before any extension has been chosen. */
wf_pip_task wf_torch_task_for(wf_scope *s, const wf_job *job, const wf_plan_request *request,
                              const wf_requirements *others);

/* The solver's URLs have no logins, which pip and uv need. `file` is the line's, or NULL. */
const char *wf_line_with_login(wf_scope *s, wf_net *net, const char *line,
                               const wf_candidate *file);
/* All that must be installed with torch's `lines`, ahead of the rest of the task. */
wf_strings wf_torch_lines(wf_scope *s, wf_net *net, const wf_pip_task *task,
                          const wf_strings *lines, const wf_candidate *file);

#endif
