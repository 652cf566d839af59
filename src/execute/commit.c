#include "execute/commit.h"

#include "commit/guard.h"
#include "commit/lock.h"
#include "execute/dependencies.h"
#include "execute/extras.h"
#include "execute/inner.h"
#include "execute/learn.h"
#include "execute/pins.h"
#include "execute/rounds.h"
#include "execute/torch.h"

static int plan_unless_torch_is_named(wf_scope *s, wf_planner *planner)
{
    return planner->request.torch_lines.count && !planner->only_lists ? WHEELFIT_OK
                                                                      : wf_planner_run(s, planner);
}

int wf_plan_on_settled_torch(wf_scope *s, wf_planner *planner)
{
    const wf_torch_choice *choice = &planner->torch;
    if (choice->torch.version)
        planner->job->host.torch = choice->torch;
    if (choice->line) {
        WF_PUSH(s, &planner->request.lines, choice->line);
        WF_PUSH(s, &planner->pip_lines, (wf_pip_line){.text = choice->line});
    }
    return wf_planner_run(s, planner);
}

int wf_foresee_install(wf_scope *s, wf_planner *planner)
{
    int status = plan_unless_torch_is_named(s, planner);
    if (!planner->only_lists && wf_needs_first_torch(s, &status, planner)) {
        WF_TRY(wf_blame_pins(s, wf_settle_torch(s, planner, status), planner));
        status = wf_plan_on_settled_torch(s, planner);
    }
    WF_TRY(status);
    wf_warn_of_planned_extras(s, planner);
    wf_mention_left_out(s, planner);
    return WHEELFIT_OK;
}

static bool has_all_of(const wf_dists *dists, const wf_dists *others, const wf_python *python)
{
    return WF_ALL(other, *others,
                  !wf_is_destination(python, other->site) ||
                      WF_ANY(dist, *dists, wf_equal(dist->info, other->info)));
}

int wf_commit(wf_scope *s, bool *is_stale, wf_change *change, const wf_dists *before)
{
    WF_SCOPE(locked, s);
    const wf_python *python = &change->host->python;
    *is_stale = false;
    WF_TRY(wf_lock_out_uv(locked, python));
    wf_dists now = wf_dists_list(locked, python);
    *is_stale = !has_all_of(before, &now, python) || !has_all_of(&now, before, python);
    if (!*is_stale)
        return wf_change_commit(change);
    wf_set_error(s, "another program has changed %s meanwhile", python->scheme.purelib);
    return wf_hint(s, WHEELFIT_FAILED, "run the command again once that has finished");
}

void wf_report_commit(wf_scope *s, wf_strings *added, wf_planner *planner, const wf_change *change)
{
    wf_job *job = planner->job;
    wf_dists before = job->environment.dists;
    wf_strings others = {0};
    job->environment = wf_environment_read(job->scope, &job->host);
    WF_EACH (package, change->packages) {
        const wf_choice *choice = wf_choices_find(&planner->plan.choices, package->name);
        if (choice && choice->action >= WF_WHEEL) {
            wf_artifact_of(choice)->is_installed = true;
            wf_environment_warn_if_hidden(s, &job->environment, package->name);
        } else if (package->version) {
            WF_PUSHF(s, &others, "%s %s", package->name, package->version->text);
        }
    }
    WF_SORT(others, wf_by_string);
    wf_strings_extend(s, added, others.items);
    wf_warn_of_broken_requirements(s, job, &before, &job->environment.dists);
}

/* The rest is chosen to fit it, so it is a change of its own, and stays if the rest is refused. */
static int install_first_torch(wf_scope *s, wf_strings *added, wf_planner *planner)
{
    WF_SCOPE(staging, s);
    wf_job *job = planner->job;
    wf_change *change;
    wf_note(s, "Installing torch first, since the rest is chosen to fit it; it stays if the rest "
               "is refused");
    WF_TRY(wf_change_begin(staging, &change, &job->host));
    WF_TRY(wf_stage_torch(s, planner, change));
    WF_TRY(wf_commit(s, &(bool){false}, change, &job->environment.dists));
    wf_report_commit(s, added, planner, change);
    return wf_job_look_again(job);
}

int wf_plan_and_stage(wf_scope *s, wf_planner *planner)
{
    planner->request.installs = true;
    wf_planner_unstage(planner);
    return wf_planner_run(s, planner);
}

/* With no torch yet, a plan that succeeds may still bring one, which must be looked at first. */
static int plan_with_torch(wf_scope *s, wf_strings *added, wf_planner *planner)
{
    if (planner->job->host.torch.installed != WF_NO)
        return wf_plan_and_stage(s, planner);
    planner->request.installs = true;
    planner->left_open = WF_TOPIC(WF_ASK_STAGING);
    int status = plan_unless_torch_is_named(s, planner);
    planner->left_open = 0;
    if (!wf_needs_first_torch(s, &status, planner))
        return status == WHEELFIT_OK ? wf_planner_resume(s, planner) : status;
    WF_TRY(wf_blame_pins(s, wf_settle_torch(s, planner, status), planner));
    WF_TRY(install_first_torch(s, added, planner));
    return wf_plan_and_stage(s, planner);
}

static int install_once(wf_scope *s, bool *is_stale, wf_strings *added, wf_planner *planner)
{
    *is_stale = false;
    WF_TRY(plan_with_torch(s, added, planner));
    if (planner->staged) {
        WF_TRY(wf_rebuild_stale(s, planner));
        WF_TRY(wf_commit(s, is_stale, planner->staged, &planner->job->environment.dists));
        wf_report_commit(s, added, planner, planner->staged);
    }
    wf_warn_of_planned_extras(s, planner);
    wf_warn_of_installed_extras(s, planner);
    wf_mention_left_out(s, planner);
    return WHEELFIT_OK;
}

/* An editable's build has changed it in place, which only a commit makes final. */
static int undo_builds(wf_scope *s, int status, const wf_job *job)
{
    const wf_error *cause = wf_error_save(s);
    if (wf_guard_exists(s, &job->host.python))
        WF_TRY(wf_job_undo(s, &job->host.python));
    return wf_fail_with(s, status, cause);
}

int wf_install(wf_scope *s, wf_strings *added, wf_planner *planner)
{
    enum { MOST_PLANS = 3 };
    WF_TRY(wf_job_claim(s, planner->job));
    for (int count = 1;; count++) {
        bool is_stale;
        int status = install_once(s, &is_stale, added, planner);
        wf_planner_unstage(planner);
        status = undo_builds(s, status, planner->job);
        if (!is_stale || count == MOST_PLANS)
            return status;
        wf_note(s, "Planning again, as %s", wf_error_message(s));
        WF_TRY(wf_job_look_again(planner->job));
    }
}
