/*
 * A build must see the packages that it will run with. So a change may be staged in several rounds,
 * each of them planned in a preview of what the earlier ones have staged.
 */
#ifndef WF_DRIVER_ROUNDS_H
#define WF_DRIVER_ROUNDS_H

#include "driver/planner.h"
#include "request/draft.h"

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

#endif
