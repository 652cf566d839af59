/* From what the user typed, or a package requires, to the choices of a plan. */
#ifndef WF_OPS_REQUEST_H
#define WF_OPS_REQUEST_H

#include "ops/choice.h"

/* Each text is a requirement, or the path or URL of a wheel, an sdist, a folder or a repository. */
int wf_requests_parse(wf_scope *s, wf_choices *choices, const wf_job *job, const wf_strings *texts);

/* Adds a choice, or narrows the one of that name, which then has to be made again. */
int wf_requests_add(wf_scope *s, wf_choice **choice, wf_choices *choices, const wf_job *job,
                    const wf_requirement *requirement);

#endif
