/* A path or URL that stands for a package, and what its source says before it is built. */
#ifndef WF_REQUEST_LOCATION_H
#define WF_REQUEST_LOCATION_H

#include "job/job.h"
#include "plan/facts.h"
#include "plan/plan.h"
#include "request/draft.h"

/* `name` may be NULL, and is then guessed. Nothing is fetched. */
int wf_adopt_location(wf_scope *s, wf_candidate **file, const wf_job *job, const char *location,
                      const char *name);
/* Gives a source its own name unless it `is_named`, and finds out whether it is an extension. */
int wf_look_into(wf_scope *s, const wf_job *job, const wf_plan_request *request, wf_candidate *file,
                 bool is_named, bool is_editable);
bool wf_is_archive_name(wf_scope *s, const char *name);

/*
 * If the source is no package itself, gives the URLs of the extensions below it, or fails for want
 * of any. With a `name`, only that one is meant. It gives none for a package.
 */
int wf_find_inner_extensions(wf_scope *s, wf_strings *urls, wf_draft *draft,
                             const wf_candidate *file, const char *name, bool is_editable);

/* For a source that the user names: the extensions below it that its build leaves out. */
wf_strings wf_hints_at_left_out(wf_scope *s, const wf_job *job, const wf_choice *choice,
                                const wf_choices *planned);

/* What to tell someone who names a package beside a project's folder of that name; or NULL. */
const char *wf_folder_hint(wf_scope *s, const wf_job *job, const char *word);

#endif
