/* Requirements from a pyproject.toml (PEP 621 and 735) and from a pylock.toml (PEP 751). */
#include "base/file.h"
#include "builder/project.h"
#include "fit/judge.h"
#include "host/toml.h"
#include "net/url.h"
#include "pep/metadata.h"
#include "request/inputs.h"

static int add_project(wf_scope *s, wf_inputs *inputs, wf_project_use use, const cJSON *document,
                       const char *path)
{
    WF_EACH (requirement, use.requirements) {
        const char *text = wf_requirement_text(s, requirement);
        WF_PUSH(s, &inputs->all, (wf_input){.subject = text, .line = text, .place = path});
    }
    use.folder = wf_path_parent(s, wf_path_absolute(s, path));
    if (!wf_is_url(path) && wf_equal(wf_path_name(path), "pyproject.toml"))
        WF_PUSH(s, &inputs->projects, use);
    else if (wf_uv_has_sources(document))
        return wf_fail(s, WHEELFIT_USAGE,
                       "it has [tool.uv.sources], which uv reads only in a local file that is "
                       "named pyproject.toml");
    return WHEELFIT_OK;
}

int wf_project_use_expand(wf_scope *s, wf_project_use *use, const char *name, const char *metadata,
                          const wf_marker_environment *markers)
{
    size_t count;
    do {
        count = use->extras.count;
        use->requirements = (wf_requirements){0};
        WF_TRY(wf_metadata_requirements(s, &use->requirements, metadata, markers, &use->extras));
        WF_EACH (requirement, use->requirements)
            if (wf_equal(requirement->name, name))
                WF_EACH (extra, requirement->extras)
                    wf_strings_add_once(s, &use->extras, *extra);
    } while (count < use->extras.count);
    WF_KEEP_IF(requirement, use->requirements, !wf_equal(requirement->name, name));
    return WHEELFIT_OK;
}

int wf_inputs_add_pyproject(wf_scope *s, wf_inputs *inputs, const wf_job *job,
                            const cJSON *document, const char *path)
{
    const char *metadata, *name = wf_json_text(wf_json_get(document, "project"), "name");
    wf_project_use use = {.has_dependencies = true, .is_file = true};
    WF_TRY(wf_pyproject_metadata(s, &metadata, document));
    if (!metadata) {
        wf_set_error(s, "it does not list its dependencies under [project]");
        return wf_hint(s, WHEELFIT_USAGE, "install the project itself: wheelfit install %s",
                       wf_shell_quote(s, wf_path_parent(s, wf_path_absolute(s, path))));
    }
    wf_strings offered = wf_metadata_all(s, metadata, "Provides-Extra");
    use.extras = job->options.all_extras
                     ? offered
                     : WF_TEXTS(s, extra, job->options.extra, wf_name_normalize(s, *extra));
    WF_TRY(wf_project_use_expand(s, &use, name ? wf_name_normalize(s, name) : NULL, metadata,
                                 &job->host.python.markers));
    WF_EACH (extra, use.extras)
        if (!wf_strings_have(&offered, *extra))
            return wf_fail(s, WHEELFIT_USAGE, "it has no extra `%s`; it has %s", *extra,
                           offered.count ? wf_join(s, &offered, ", ") : "none");
    return add_project(s, inputs, use, document, path);
}

/* `within` are the groups that have led to this one. */
static int read_group(wf_scope *s, wf_strings *texts, const cJSON *document, const char *name,
                      wf_strings within)
{
    const cJSON *groups = wf_json_get(document, "dependency-groups"), *found = NULL;
    wf_strings names = {0};
    name = wf_name_normalize(s, name);
    WF_JSON_EACH (group, cJSON_IsObject(groups) ? groups : NULL) {
        WF_PUSH(s, &names, group->string);
        found = wf_equal(wf_name_normalize(s, group->string), name) ? group : found;
    }
    const cJSON *additions = wf_uv_group_additions(document, name);
    if (!found && !additions)
        return wf_fail(s, WHEELFIT_USAGE, "it has no dependency group `%s`; it has %s", name,
                       names.count ? wf_join(s, &names, ", ") : "none");
    if (wf_strings_have(&within, name))
        return wf_fail(s, WHEELFIT_USAGE, "the dependency group `%s` includes itself", name);
    WF_PUSH(s, &within, name);
    WF_JSON_EACH (item, found) {
        const char *included = wf_json_text(item, "include-group");
        if (included)
            WF_TRY(read_group(s, texts, document, included, within));
        else
            WF_PUSH(s, texts, cJSON_IsString(item) ? item->valuestring : "");
    }
    wf_strings_extend(s, texts, wf_toml_values(s, additions).items);
    return WHEELFIT_OK;
}

int wf_inputs_add_group(wf_scope *s, wf_inputs *inputs, const wf_job *job, const char *group)
{
    const char *colon = strrchr(group, ':'), *name = colon ? colon + 1 : group;
    const char *path = colon ? wf_copy_bytes(s, group, (size_t)(colon - group)) : "pyproject.toml";
    const cJSON *document;
    wf_strings texts = {0};
    wf_project_use use = {0};
    WF_PUSH(s, &use.groups, name);
    WF_TRY(wf_toml_load(s, &document, path, job->host.python.executable));
    WF_TRY(wf_about(s, path, read_group(s, &texts, document, name, (wf_strings){0})));
    WF_TRY(wf_about(
        s, wf_format(s, "%s: %s", path, name),
        wf_requirements_select(s, &use.requirements, &texts, &job->host.python.markers, NULL)));
    return wf_about(s, path, add_project(s, inputs, use, document, path));
}

/* Leaves the wheels that are for this host's Python and platform, the most particular first. */
static void keep_suitable(wf_scope *s, wf_pylock_package *package, const wf_host *host)
{
    wf_candidates suitable = {0};
    WF_EACH (wheel, package->wheels) {
        wf_candidate *file = WF_NEW(s, wf_candidate);
        wf_verdict verdict = {0};
        file->url = wheel->url;
        if (!wf_filename_parse(s, &file->file, wheel->filename) || !file->file.is_wheel)
            continue;
        wf_judge_tags(s, &verdict, file->file.tags, host);
        if (wf_fits(&verdict))
            WF_PUSH(s, &suitable, file);
    }
    wf_candidates_sort(s, &suitable, host);
    const wf_pylock_package all = *package;
    memset(&package->wheels, 0, sizeof package->wheels);
    WF_EACH (file, suitable)
        WF_EACH (wheel, all.wheels)
            if (wheel->url == (*file)->url)
                WF_PUSH(s, &package->wheels, *wheel);
}

int wf_input_choose_file(wf_scope *s, wf_input *input, const wf_job *job)
{
    const wf_pylock_package *package = input->locked;
    bool takes_wheel = package->wheels.count && wf_policy_allows_wheel(&job->policy, package->name);
    const wf_pylock_file *file = takes_wheel ? package->wheels.items : &package->sdist;
    if (package->url)
        file = &package->archive;
    const char *url = file->url ? file->url : package->url;
    if (!url && package->wheels.count)
        return wf_fail(s, WHEELFIT_MISFIT, "%s has no sdist, and `no-binary` rules out its wheels",
                       package->name);
    if (!url)
        return wf_fail(s, WHEELFIT_MISFIT, "%s has no file for this Python and platform",
                       package->name);
    if (!job->settings.is_uv && wf_url_fragment_value(s, url, "filename")) {
        wf_set_error(s, "pip would not take %s, since its URL does not end in that name",
                     file->filename);
        return wf_hint(s, WHEELFIT_USAGE, "pass --installer uv");
    }
    input->subject = input->line = wf_format(s, "%s @ %s", package->name, url);
    input->is_for_us = file->url && !file->suits_installers;
    return WHEELFIT_OK;
}

int wf_inputs_add_pylock(wf_scope *s, wf_inputs *inputs, wf_job *job, const cJSON *document,
                         const char *path)
{
    const wf_options *options = &job->options;
    wf_pylock_choice choice = {options->extra, .all_extras = options->all_extras};
    wf_pylock lock;
    WF_EACH (group, options->group)
        if (!strchr(*group, ':'))
            WF_PUSH(s, &choice.groups, *group);
    WF_TRY(wf_pylock_read(s, &lock, document, path, &job->host.python, &choice));
    WF_EACH (package, lock) {
        keep_suitable(s, package, &job->host);
        WF_PUSH(s, &inputs->all,
                (wf_input){.is_editable = package->is_editable, .place = path, .locked = package});
    }
    /* A lock lists every package, so no dependency is to be added. */
    inputs->has_lock = job->options.no_deps = true;
    return WHEELFIT_OK;
}
