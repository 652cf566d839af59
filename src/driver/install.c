#include "driver/install.h"

#include "base/path.h"
#include "driver/installer_task.h"
#include "driver/planning.h"
#include "job/job.h"

static int install_ahead(wf_scope *s, wf_pip_stage *stage, const wf_draft *draft,
                         const wf_torch_choice *choice)
{
    const wf_job *job = draft->job;
    wf_pip_task whole = wf_torch_task_for(s, job, draft->request, &choice->others);
    wf_strings first = wf_torch_lines(s, job->net, &whole, &choice->first_lines, choice->file);
    return wf_pip_install_ahead(s, &job->pip, &first, &whole, stage);
}

int wf_stage_torch(wf_scope *s, wf_planner *planner, const wf_draft *draft, wf_change *change)
{
    wf_pip_stage stage = {&change->host->python,
                          .prefix = wf_path_join(s, change->folder, "prefix")};
    int status = install_ahead(s, &stage, draft, planner->torch);
    if (status == WHEELFIT_MISFIT && planner->torch->line) {
        wf_draft yielding = wf_draft_from(draft->job, draft->request);
        wf_planner other = {0};
        wf_note(s, "Leaving the choice of torch to pip or uv, as %s", wf_error_message(s));
        yielding.request->torch = WF_TORCH_AS_INSTALLER;
        WF_TRY(wf_make_plan(s, &other, &yielding));
        planner->torch = other.torch;
        status = install_ahead(s, &stage, draft, planner->torch);
    }
    WF_TRY(status);
    change->changes_torch = true;
    return wf_change_adopt(change, stage.prefix, &stage.unwanted);
}

/* The rest is chosen to fit it, so it is a change of its own, and stays if the rest is refused. */
static int install_first_torch(wf_scope *s, wf_strings *added, wf_planner *planner,
                               const wf_draft *draft)
{
    WF_SCOPE(staging, s);
    wf_job *job = draft->job;
    wf_change *change;
    wf_note(s, "Installing torch first, since the rest is chosen to fit it; it stays if the rest "
               "is refused");
    WF_TRY(wf_change_begin(staging, &change, &job->host));
    WF_TRY(wf_stage_torch(s, planner, draft, change));
    WF_TRY(wf_commit(s, &(bool){false}, change, &job->environment.dists));
    wf_report_commit(s, added, job, &(wf_choices){0}, change);
    return wf_job_look_again(job);
}

/* Leaves the result staged in the planner, if it changes anything. */
static int plan_and_stage(wf_scope *s, wf_strings *added, wf_planner *planner,
                          const wf_draft *draft)
{
    WF_TRY(wf_make_plan(s, planner, draft));
    if (!planner->plan.torch)
        return WHEELFIT_OK;
    wf_draft rest = wf_draft_from(planner->job, planner->request);
    WF_TRY(install_first_torch(s, added, planner, &rest));
    rest.request->torch = WF_TORCH_NEVER;
    rest.request->torch_lines = (wf_strings){0};
    return wf_make_plan(s, planner, &rest);
}

static int install_once(wf_scope *s, bool *has_changed, wf_strings *added, wf_planner *planner,
                        const wf_draft *draft)
{
    wf_job *job = draft->job;
    *has_changed = false;
    WF_TRY(plan_and_stage(s, added, planner, draft));
    if (planner->staged) {
        WF_TRY(wf_rebuild_stale(s, planner));
        WF_TRY(wf_commit(s, has_changed, planner->staged, &job->environment.dists));
        wf_report_commit(s, added, job, &planner->reported, planner->staged);
    }
    wf_warn_of_installed_extras(s, &planner->plan, planner->request);
    wf_remark_on_plan(s, planner);
    return WHEELFIT_OK;
}

int wf_install(wf_scope *s, wf_strings *added, wf_planner *planner, wf_draft *draft)
{
    enum { MOST_PLANS = 3 };
    wf_job *job = draft->job;
    draft->request->installs = true;
    draft->request->torch = WF_TORCH_IF_NEEDED;
    WF_TRY(wf_job_claim(s, job));
    for (int count = 1;; count++) {
        bool has_changed;
        int status = install_once(s, &has_changed, added, planner, draft);
        wf_planner_unstage(planner);
        status = wf_undo_builds(s, status, &job->host.python);
        if (!has_changed || count == MOST_PLANS)
            return status;
        wf_note(s, "Planning again, as %s", wf_error_message(s));
        WF_TRY(wf_job_look_again(job));
        *draft = wf_draft_from(job, planner->request);
    }
}
