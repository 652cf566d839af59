/* A request in the making. Once it has gone to the solver, more is asked only in a copy of it. */
#ifndef WF_REQUEST_DRAFT_H
#define WF_REQUEST_DRAFT_H

#include "job/dependencies.h"
#include "job/job.h"

typedef struct {
    wf_job *job;
    wf_plan_request *request;
    wf_strings followed; /* the sources whose [tool.uv.sources] has been read */
    wf_strings surveyed; /* the sources whose extensions have been listed */
} wf_draft;

/* With no roots, and the options' policies. */
wf_draft wf_draft_new(wf_job *job);
/* A copy of the request, for this job's host. */
wf_draft wf_draft_from(wf_job *job, const wf_plan_request *request);

/* Fails for a part of torch. */
int wf_add_root(wf_scope *s, wf_draft *draft, wf_root root);

/* Makes the package one that wheelfit plans, and takes its lines from pip or uv. */
void wf_take_over(wf_scope *s, wf_draft *draft, const char *name);
/* The same for one that no line or planned requirement may name. `bound` may be NULL. */
void wf_take_over_dependency(wf_scope *s, wf_draft *draft, const char *name, const char *bound,
                             const wf_requirements *planned_for);

/* Makes constraints of the bounds that the packages which stay have on one another. */
void wf_hold_installed(wf_scope *s, wf_draft *draft, const wf_graph *graph);

#endif
