/* Changing the environment. */
#include "artifact/artifact.h"
#include "commit/guard.h"
#include "commit/journal.h"
#include "driver/install.h"
#include "job/dependencies.h"
#include "job/job.h"

static bool has_all_of(const wf_dists *dists, const wf_dists *others, const wf_python *python)
{
    return WF_ALL(other, *others,
                  !wf_is_destination(python, other->site) ||
                      WF_ANY(dist, *dists, wf_equal(dist->info, other->info)));
}

int wf_commit(wf_scope *s, bool *has_changed, wf_change *change, const wf_dists *before)
{
    WF_SCOPE(locked, s);
    const wf_python *python = &change->host->python;
    *has_changed = false;
    WF_TRY(wf_lock_out_uv(locked, python));
    wf_dists now = wf_dists_list(locked, python);
    *has_changed = !has_all_of(before, &now, python) || !has_all_of(&now, before, python);
    if (!*has_changed)
        return wf_change_commit(change);
    wf_set_error(s, "another program has changed %s meanwhile", python->scheme.purelib);
    return wf_hint(s, WHEELFIT_FAILED, "run the command again once that has finished");
}

void wf_report_commit(wf_scope *s, wf_strings *added, wf_job *job, const wf_choices *choices,
                      const wf_change *change)
{
    wf_dists before = job->environment.dists;
    wf_strings others = {0};
    job->environment = wf_environment_read(job->scope, &job->host);
    WF_EACH (package, change->packages) {
        const wf_choice *choice = wf_choices_find(choices, package->name);
        if (choice && choice->action >= WF_WHEEL) {
            wf_artifact_of(choice)->is_installed = true;
            wf_environment_warn_if_hidden(s, &job->environment, package->name);
        } else if (package->version) {
            WF_PUSHF(s, &others, "%s %s", package->name, package->version->text);
        }
    }
    WF_SORT(others, wf_by_string);
    wf_strings_extend(s, added, others.items);
    wf_warn_of_broken_requirements(s, &job->environment, &job->policy, &before);
}

int wf_undo_builds(wf_scope *s, int status, const wf_python *python)
{
    const wf_error *cause = wf_error_save(s);
    if (wf_guard_exists(s, python))
        WF_TRY(wf_job_undo(s, python));
    return wf_fail_with(s, status, cause);
}
