/* A path or URL that stands for a package, and what its source says before it is built. */
#ifndef WF_REQUEST_LOCATION_H
#define WF_REQUEST_LOCATION_H

#include "job/job.h"
#include "plan/facts.h"

/* `name` may be NULL, and is then guessed. Nothing is fetched. */
int wf_adopt_location(wf_scope *s, wf_candidate **file, const wf_job *job, const char *location,
                      const char *name);
/* Gives a source its own name unless it `is_named`, and finds out whether it is an extension. */
int wf_look_into(wf_scope *s, const wf_job *job, const wf_plan_request *request, wf_candidate *file,
                 bool is_named, bool is_editable);
bool wf_is_archive_name(wf_scope *s, const char *name);

#endif
