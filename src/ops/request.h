/* From what the user typed, or a package requires, to the choices of a plan. */
#ifndef WF_OPS_REQUEST_H
#define WF_OPS_REQUEST_H

#include "ops/choice.h"

/*
 * The text is a requirement, or the path or URL of a wheel, an sdist, a folder or a repository.
 * `choice` is NULL if its marker does not hold.
 */
int wf_requests_parse(wf_scope *s, wf_choice **choice, wf_choices *choices, const wf_job *job,
                      const char *text);
/* The package that such a text is about; NULL for a location that does not tell. */
int wf_request_name(wf_scope *s, const char **name, const wf_job *job, const char *text);

/*
 * Adds a choice, or narrows the one of that name. `by` is NULL for the user; else it is the choice
 * that requires it, and the caller reviews the demands once it has made them all.
 */
int wf_requests_add(wf_scope *s, wf_choice **choice, wf_choices *choices, const wf_job *job,
                    const wf_requirement *requirement, const wf_choice *by);

#endif
