#include "api/context.h"
#include "commit/displaced.h"
#include "driver/install.h"
#include "job/dependencies.h"
#include "request/inputs.h"

static int add_name(wf_scope *s, wf_strings *names, const wf_job *job, const wf_input *input)
{
    wf_requirement requirement;
    bool applies = true;
    if (!*input->subject)
        return WHEELFIT_OK;
    if (wf_requirement_parse(s, &requirement, input->subject) != WHEELFIT_OK) {
        if (!input->place)
            return wf_hint(s, WHEELFIT_USAGE, "give the package's name, as `pip list` shows it");
        wf_warn(s, "%s: skipping `%s`, which names no package", input->place, input->subject);
        return WHEELFIT_OK;
    }
    if (requirement.marker)
        WF_TRY(wf_marker_evaluate(s, &applies, requirement.marker, &job->host.python.markers));
    if (applies)
        wf_strings_add_once(s, names, requirement.name);
    return WHEELFIT_OK;
}

static void warn_of_absent(wf_scope *s, const wf_dists *dists, const char *name)
{
    wf_strings installed = WF_TEXTS(s, dist, *dists, dist->name);
    const char *nearest = wf_nearest(&installed, name);
    wf_warn(s, "skipping %s, as it is not installed%s", name,
            nearest ? wf_format(s, "; did you mean %s?", nearest) : "");
}

static int select_dist(wf_scope *s, wf_dists *selected, const wf_job *job, const char *name)
{
    const wf_python *python = &job->host.python;
    const wf_dists *all = &job->environment.dists;
    const wf_dist *visible = wf_dists_find(all, name),
                  *own =
                      WF_FIRST(dist, *all,
                               wf_equal(dist->name, name) && wf_is_installed_here(s, python, dist));
    if (own) {
        WF_PUSH(s, selected, *own);
        return WHEELFIT_OK;
    }
    if (!visible || python->destination != WF_OWN_SITE) {
        warn_of_absent(s, visible ? &(wf_dists){0} : all, name);
        return WHEELFIT_OK;
    }
    wf_set_error(s, "%s is in %s, which is not this environment's own", name, visible->site);
    wf_set_subject(s, name);
    return wf_hint(s, WHEELFIT_FAILED, "say where it is with --user, --target or --python");
}

static bool is_confirmed(wf_scope *s, const wf_job *job, const wf_dists *selected)
{
    const wf_questioner *user = &job->questioner;
    wf_strings texts =
        WF_TEXTS(s, dist, *selected, wf_format(s, "%s %s", dist->name, dist->version->text));
    return job->options.yes || !user->ask ||
           user->ask(wf_format(s, "Remove %s from %s?", wf_join(s, &texts, ", "),
                               job->host.python.scheme.purelib),
                     user->user);
}

static int commit_removal(wf_scope *s, const wf_job *job, const wf_dists *selected)
{
    WF_SCOPE(staging, s);
    wf_change *change;
    WF_TRY(wf_change_begin(staging, &change, &job->host));
    WF_EACH (dist, *selected) {
        wf_change_remove(change, dist->name);
        change->changes_torch |= wf_environment_holds(&job->environment, dist->name);
    }
    return wf_commit(s, &(bool){false}, change, &job->environment.dists);
}

static int remove_all(wf_scope *s, const wf_job *job, const wf_dists *selected)
{
    const wf_dists *before = &job->environment.dists;
    int status = commit_removal(s, job, selected);
    /* Uninstalling is how one makes room on a full disk. */
    if (status == WHEELFIT_RESOURCES && !wf_journal_exists(s, &job->host.python))
        status = wf_remove_outright(s, &job->host, selected);
    WF_TRY(status);
    wf_environment after = {&job->host, .dists = wf_dists_list(s, &job->host.python)};
    /* An editable's folder has left the path, which Python was asked for before. */
    WF_KEEP_IF(dist, after.dists, !(wf_dist_is_egg(dist) && wf_dists_find(selected, dist->name)));
    wf_warn_of_broken_requirements(s, &after, &job->policy, before);
    return WHEELFIT_OK;
}

static int select_all(wf_scope *s, wf_dists *selected, wf_job *job)
{
    wf_inputs inputs;
    wf_strings names = {0};
    WF_TRY(wf_job_configure(s, job));
    WF_TRY(wf_inputs_read(s, &inputs, job, true));
    WF_EACH (input, inputs.all)
        WF_TRY(add_name(s, &names, job, input));
    if (!job->options.dry_run)
        WF_TRY(wf_job_claim(s, job));
    job->environment = wf_environment_read(s, &job->host);
    WF_EACH (name, names)
        WF_TRY(select_dist(s, selected, job, *name));
    return WHEELFIT_OK;
}

static int uninstall(wf_scope *s, const wf_call *call)
{
    wf_job *job;
    wf_dists selected = {0};
    WF_TRY(wf_job_probe(s, &job, call, (wf_probe_settings){.sees_to_journal = true}));
    WF_TRY(select_all(s, &selected, job));
    if (job->options.dry_run)
        wf_json_add_bool(call->document, "dry_run", true);
    else if (selected.count && is_confirmed(s, job, &selected))
        WF_TRY(remove_all(s, job, &selected));
    else
        selected.count = 0;
    wf_strings removed =
        WF_TEXTS(s, dist, selected, wf_format(s, "%s %s", dist->name, dist->version->text));
    wf_json_add_texts(call->document, "removed", &removed);
    return WHEELFIT_OK;
}

int wheelfit_uninstall(wheelfit *wf, const char *const *names)
{
    return wf_operate(wf, "uninstall", uninstall, names);
}
