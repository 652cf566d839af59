/* The driver loop: solve, learn the cheapest fact that the plan wants, and solve again. */
#ifndef WF_EXECUTE_PLANNER_H
#define WF_EXECUTE_PLANNER_H

#include "execute/job.h"
#include "plan/plan.h"

typedef struct {
    wf_job *job;
    wf_plan_request request;
    wf_topics left_open;    /* the loop stops when only these remain */
    bool only_lists;        /* it opens a remote file only when its fit depends on that */
    bool imports_installed; /* before it keeps them */

    wf_facts facts;
    wf_plan plan; /* the latest whole one, also after a failure */
} wf_planner;

/* With no roots, and the options' policies. */
wf_planner wf_planner_new(wf_job *job);
/* Opens a job, and makes the request of the call's arguments, requirements files and lock. */
int wf_planner_open(wf_scope *s, wf_planner *planner, const wf_call *call, wf_probe_settings how);

int wf_planner_run(wf_scope *s, wf_planner *planner);

static inline bool wf_planner_downloads(const wf_planner *planner)
{
    return !(planner->left_open & WF_TOPIC(WF_ASK_DOWNLOAD));
}

static inline bool wf_planner_reads_dependencies(const wf_planner *planner,
                                                 const wf_candidate *file)
{
    return !planner->request.no_deps &&
           (!planner->only_lists || wf_starts_with(file->url, "file:"));
}

/* What pip or uv is to do beside these choices. */
wf_pip_task wf_pip_task_for(wf_scope *s, const wf_planner *planner, const wf_choices *choices,
                            const wf_requirements *requirements);

#endif
