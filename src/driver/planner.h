/* What the driver knows while it makes a plan. */
#ifndef WF_DRIVER_PLANNER_H
#define WF_DRIVER_PLANNER_H

#include "commit/change.h"
#include "job/job.h"
#include "plan/plan.h"

/* A planner starts with its job and its request, and is otherwise zeroed. */
typedef struct {
    wf_job *job;
    const wf_plan_request *request; /* is replaced by a wider one when an extension turns up */
    wf_facts facts;
    wf_plan plan;        /* the latest whole one, also after a failure */
    wf_choices reported; /* its choices, and those of earlier rounds, with the driver's own hints */
    const wf_torch_choice *torch; /* the one that was chosen; or NULL */
    wf_change *staged;            /* ready for the commit; NULL until then, or if nothing changes */

    wf_job *supposed;      /* the job for the torch that the solver has last asked about */
    wf_strings examined;   /* the names that have been looked at for being extensions */
    wf_strings undamaged;  /* the installed packages that need not be looked at again */
    wf_strings tried_pins; /* "name==version" */
    bool has_compared_libstdcxx;

    /* What the dry runs have failed on. */
    wf_strings blamed_lines;        /* the packages of pip's lines, in the latest one */
    wf_strings blamed_requirements; /* those of the sources, in any */
    int dry_run_status;             /* if a plan has gone on without its dry run */
    const wf_error *dry_run_error;
} wf_planner;

/* Throws away what has been staged. */
static inline void wf_planner_unstage(wf_planner *planner)
{
    if (planner->staged)
        wf_scope_close(planner->staged->scope);
    planner->staged = NULL;
}

#endif
