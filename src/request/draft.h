/* A request in the making. Once it has gone to the solver, more is asked only in a copy of it. */
#ifndef WF_REQUEST_DRAFT_H
#define WF_REQUEST_DRAFT_H

#include "builder/source.h"
#include "installer/project_sources.h"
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

/*
 * Adds a root that replaces an installed package from where it came, built as it was. `problems`
 * may be empty. Fails with WHEELFIT_MISFIT if its source is gone or was never recorded. A
 * dependency is not held to being an extension.
 */
int wf_request_again(wf_scope *s, wf_draft *draft, const wf_dist *dist, const wf_findings *problems,
                     bool is_dependency);

/* Both add to the request where a project's dependencies come from, and theirs in turn. */
int wf_follow_project(wf_scope *s, wf_draft *draft, const wf_project_use *use,
                      const wf_source *within); /* the source that it is in; or NULL */
int wf_follow_source(wf_scope *s, wf_draft *draft, const wf_candidate *file,
                     const wf_strings *extras);

#endif
