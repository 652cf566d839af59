/* Changing the environment. */
#ifndef WF_DRIVER_COMMIT_H
#define WF_DRIVER_COMMIT_H

#include "commit/change.h"
#include "job/job.h"
#include "plan/plan.h"

/*
 * Commits a change that was planned when `before` was installed. If pip or uv has been at work
 * since, it changes nothing and fails with `has_changed` set.
 */
int wf_commit(wf_scope *s, bool *has_changed, wf_change *change, const wf_dists *before);
/* After a commit: notes what has gone in, and warns of what that has left broken or hidden. */
void wf_report_commit(wf_scope *s, wf_strings *added, wf_job *job, const wf_choices *choices,
                      const wf_change *change);

/* An editable's build has changed it in place, which only a commit makes final. Returns `status`.
 */
int wf_undo_builds(wf_scope *s, int status, const wf_python *python);

#endif
