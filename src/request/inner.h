/* The extensions that lie inside a folder, a repository or an archive that the user names. */
#ifndef WF_REQUEST_INNER_H
#define WF_REQUEST_INNER_H

#include "plan/plan.h"
#include "request/draft.h"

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
