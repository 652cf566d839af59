/* An install from start to end: torch if there is none, then the plan, then the commit. */
#ifndef WF_DRIVER_INSTALL_H
#define WF_DRIVER_INSTALL_H

#include "commit/change.h"
#include "driver/planner.h"
#include "job/job.h"
#include "plan/plan.h"
#include "request/draft.h"

/* `added` gets what pip or uv has installed. */
int wf_install(wf_scope *s, wf_strings *added, wf_planner *planner, wf_draft *draft);

/* Stages the torch that the planner has chosen, with all that it requires and the environment
 * lacks. */
int wf_stage_torch(wf_scope *s, wf_planner *planner, const wf_draft *draft, wf_change *change);

typedef struct {
    wf_planner planner; /* of the latest round. It reports the choices of them all */
    wf_draft next;      /* the request for the next round, but for its roots */
    wf_change *change;
    const wf_environment *environment; /* the real one */
} wf_rounds;

/* Gives the next round a job in a preview of the change, which lasts until the scope closes. */
int wf_rounds_enter(wf_scope *s, wf_rounds *rounds);

/* Stages these roots anew, with the request's lines. */
int wf_rounds_stage(wf_scope *s, wf_rounds *rounds, wf_roots roots);

/* Compiles again what the planner has staged against a package that is being replaced. */
int wf_rebuild_stale(wf_scope *s, wf_planner *planner);

/*
 * Commits a change that was planned when `before` was installed. If pip or uv has been at work
 * since, it changes nothing and fails with `has_changed` set.
 */
int wf_commit(wf_scope *s, bool *has_changed, wf_change *change, const wf_dists *before);
/* After a commit: notes what has gone in, and warns of what that has left broken or hidden. */
void wf_report_commit(wf_scope *s, wf_strings *added, wf_job *job, const wf_choices *choices,
                      const wf_change *change);

/*
 * An editable's build has changed it in place, which only a commit makes final. Returns `status`.
 */
int wf_undo_builds(wf_scope *s, int status, const wf_python *python);

#endif
