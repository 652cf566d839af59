#include "driver/installer_task.h"

/* A wheel's URL is met by what came from it. A lock's is by its version, and so is torch's. */
static bool is_file_installed(wf_scope *s, const wf_candidate *file,
                              const wf_environment *environment)
{
    const wf_dist *dist = wf_dists_find(&environment->dists, file->file.name);
    if (!dist || !file->file.is_wheel)
        return false;
    const cJSON *origin = wf_json_peek_text(s, wf_dist_info(s, dist, "direct_url.json"));
    const char *url = wf_json_text(origin, "url");
    if ((file->is_locked && !url) || wf_environment_holds(environment, dist->name))
        return wf_version_compare(dist->version, file->file.version) == 0;
    return !wf_starts_with(file->url, "file:") && url &&
           wf_equal(wf_url_without_tokens(s, url), wf_url_without_tokens(s, file->url));
}

/*
 * A target folder gets only the dependencies that the environment lacks. But it must get what a
 * line names, and everything if it is the installer's own target, as it would from the installer.
 */
static bool must_fill_target(const wf_job *job, const wf_plan_request *request)
{
    const wf_environment *environment = &job->environment;
    if (job->host.python.destination != WF_TARGET_FOLDER)
        return false;
    WF_EACH (line, request->lines) {
        const char *name = line->root.requirement.name;
        if (name && wf_dists_find(&environment->dists, name) &&
            !wf_environment_own(environment, name) && !wf_environment_holds(environment, name))
            return true;
    }
    return job->policy.has_own_target;
}

static void add_lines(wf_scope *s, wf_pip_task *task, const wf_job *job,
                      const wf_plan_request *request)
{
    task->has_unread_lines = request->upgrade && request->lines.count;
    task->reinstalls =
        (request->reinstall && request->lines.count) || must_fill_target(job, request);
    WF_EACH (line, request->lines) {
        const wf_candidate *file = line->root.file;
        if (file && is_file_installed(s, file, &job->environment) &&
            (!task->reinstalls || wf_environment_holds(&job->environment, file->file.name)))
            continue;
        WF_PUSH(s, &task->lines, line->text);
        if (line->root.requirement.name && !file)
            WF_PUSH(s, &task->read_lines, line->root.requirement);
        else if (!line->is_option)
            task->has_unread_lines = true;
    }
}

wf_pip_task wf_pip_task_for(wf_scope *s, const wf_job *job, const wf_plan_request *request,
                            const wf_choices *choices, const wf_requirements *requirements)
{
    const wf_options *options = &job->options;
    wf_pip_task task = {.requirements = *requirements,
                        .extensions = wf_catalog_recipe_names(s, job->catalog)};
    add_lines(s, &task, job, request);
    bool upgrades_others = task.lines.count || wf_strings_have(&job->policy.upgrade, WF_ALL_NAMES);
    WF_ADD(s, &task.options, options->pre ? "--pre" : NULL, request->no_deps ? "--no-deps" : NULL,
           options->upgrade && upgrades_others ? "--upgrade" : NULL,
           options->no_build_isolation ? "--no-build-isolation" : NULL);
    WF_EXTEND(s, &task.options, job->pip.format_flags);
    WF_EACH (setting, options->config_settings)
        if (task.lines.count)
            WF_PUSHF(s, &task.options, "--config-settings=%s", *setting);
    WF_EACH (item, *choices) {
        const wf_choice *choice = *item;
        if (choice->release)
            WF_PUSH(s, &task.given,
                    (wf_pip_given){choice->package->name, choice->release,
                                   choice->evidence->inspection.metadata,
                                   choice->action == WF_KEEP});
    }
    return task;
}

wf_pip_task wf_torch_task_for(wf_scope *s, const wf_job *job, const wf_plan_request *request,
                              const wf_requirements *others)
{
    wf_pip_task task = wf_pip_task_for(s, job, request, &(wf_choices){0}, others);
    WF_EACH (root, request->roots)
        wf_strings_add_once(s, &task.extensions, root->requirement.name);
    return task;
}

const char *wf_line_with_login(wf_scope *s, wf_net *net, const char *line, const wf_candidate *file)
{
    return file ? wf_replace(s, line, file->url, wf_net_reveal(s, net, file->url)) : line;
}

wf_strings wf_torch_lines(wf_scope *s, wf_net *net, const wf_pip_task *task,
                          const wf_strings *lines, const wf_candidate *file)
{
    /* Without dependencies, only the other lines have what torch needs. */
    wf_strings all = wf_strings_have(&task->options, "--no-deps") ? task->lines : (wf_strings){0};
    WF_EACH (line, *lines)
        wf_strings_add_once(s, &all, wf_line_with_login(s, net, *line, file));
    return all;
}
