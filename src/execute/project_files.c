/* Requirements from a pyproject.toml (PEP 621 and 735, and uv's sources) and a pylock.toml (751).
 */
#include "base/file.h"
#include "base/path.h"
#include "build/project.h"
#include "execute/inputs.h"
#include "fit/judge.h"
#include "host/toml.h"
#include "net/url.h"
#include "pep/metadata.h"

static void add_line(wf_scope *s, wf_inputs *inputs, const char *text, const char *place)
{
    WF_PUSH(s, &inputs->all, (wf_input){.subject = text, .line = text, .place = place});
}

static int holds(wf_scope *s, bool *result, const cJSON *table, const wf_job *job)
{
    const char *marker = wf_json_text(table, "marker");
    *result = true;
    return marker ? wf_marker_evaluate(s, result, marker, &job->host.python.markers) : WHEELFIT_OK;
}

static const char *with_subdirectory(wf_scope *s, const char *url, const cJSON *table)
{
    const char *folder = wf_json_text(table, "subdirectory");
    return folder ? wf_format(s, "%s%ssubdirectory=%s", url, strchr(url, '#') ? "&" : "#", folder)
                  : url;
}

static int find_member(wf_scope *s, const char **path, const wf_job *job, const cJSON *uv,
                       const char *folder, const char *name)
{
    wf_strings patterns = {0};
    WF_TRY(wf_json_read_texts(s, &patterns, wf_json_get(uv, "workspace"), "members"));
    WF_EACH (pattern, patterns) {
        wf_strings members = wf_glob(s, wf_path_join(s, folder, *pattern));
        WF_EACH (member, members) {
            wf_project project;
            WF_TRY(wf_project_read(s, &project, *member, job->host.python.executable));
            if (wf_equal(project.name, name))
                *path = *member;
        }
    }
    return WHEELFIT_OK;
}

static int add_location(wf_scope *s, wf_inputs *inputs, const wf_job *job, const cJSON *uv,
                        const cJSON *source, const char *folder, const char *name)
{
    static const char *const revisions[] = {"rev", "tag", "branch"};
    const char *path = wf_json_text(source, "path"), *git = wf_json_text(source, "git"),
               *url = wf_json_text(source, "url");
    bool applies, is_member = cJSON_IsTrue(wf_json_get(source, "workspace"));
    WF_TRY(holds(s, &applies, source, job));
    if (is_member)
        WF_TRY(find_member(s, &path, job, uv, folder, name));
    for (size_t i = 0; git && i < WF_COUNT(revisions); i++)
        if (wf_json_text(source, revisions[i]))
            git = wf_format(s, "%s@%s", git, wf_json_text(source, revisions[i]));
    url = path  ? wf_url_from_location(s, wf_path_join(s, folder, path))
          : git ? wf_format(s, "git+%s", git)
                : url;
    if (!url || !applies)
        return WHEELFIT_OK;
    WF_PUSH(s, &inputs->locations,
            (wf_requirement){name, .url = with_subdirectory(s, url, source)});
    if (is_member || cJSON_IsTrue(wf_json_get(source, "editable")))
        WF_PUSH(s, &inputs->editable_urls, url);
    return WHEELFIT_OK;
}

int wf_inputs_add_locations(wf_scope *s, wf_inputs *inputs, const wf_job *job,
                            const cJSON *pyproject, const char *folder)
{
    const cJSON *uv = wf_json_get(wf_json_get(pyproject, "tool"), "uv"),
                *sources = wf_json_get(uv, "sources");
    WF_JSON_EACH (entry, cJSON_IsObject(sources) ? sources : NULL) {
        const char *name = wf_name_normalize(s, entry->string);
        if (!cJSON_IsArray(entry))
            WF_TRY(add_location(s, inputs, job, uv, entry, folder, name));
        WF_JSON_EACH (source, cJSON_IsArray(entry) ? entry : NULL)
            WF_TRY(add_location(s, inputs, job, uv, source, folder, name));
    }
    return WHEELFIT_OK;
}

/* A requirement on the project itself stands for its own, with those extras. */
static int add_requirements(wf_scope *s, wf_inputs *inputs, const wf_job *job,
                            const cJSON *document, wf_strings extras, const char *path)
{
    const char *metadata, *name = wf_json_text(wf_json_get(document, "project"), "name");
    WF_TRY(wf_pyproject_metadata(s, &metadata, document));
    if (!metadata) {
        wf_set_error(s, "it does not list its dependencies under [project]");
        return wf_hint(s, WHEELFIT_USAGE, "install the project itself: wheelfit install %s",
                       wf_shell_quote(s, wf_path_parent(s, wf_path_absolute(s, path))));
    }
    wf_strings offered = wf_metadata_all(s, metadata, "Provides-Extra");
    wf_requirements all;
    const char *own = name ? wf_name_normalize(s, name) : NULL;
    size_t count;
    extras = job->options.all_extras ? offered : extras;
    do {
        count = extras.count;
        all = (wf_requirements){0};
        WF_TRY(wf_metadata_requirements(s, &all, metadata, &job->host.python.markers, &extras));
        WF_EACH (requirement, all)
            if (wf_equal(requirement->name, own))
                WF_EACH (extra, requirement->extras)
                    wf_strings_add_once(s, &extras, *extra);
    } while (count < extras.count);
    WF_EACH (extra, extras)
        if (!wf_strings_have(&offered, *extra))
            return wf_fail(s, WHEELFIT_USAGE, "it has no extra `%s`; it has %s", *extra,
                           offered.count ? wf_join(s, &offered, ", ") : "none");
    WF_EACH (requirement, all)
        if (!wf_equal(requirement->name, own))
            add_line(s, inputs, wf_requirement_text(s, requirement), path);
    return WHEELFIT_OK;
}

int wf_inputs_add_pyproject(wf_scope *s, wf_inputs *inputs, const wf_job *job,
                            const cJSON *document, const char *path)
{
    wf_strings extras = {0};
    WF_EACH (extra, job->options.extra)
        WF_PUSH(s, &extras, wf_name_normalize(s, *extra));
    WF_TRY(wf_inputs_add_locations(s, inputs, job, document, wf_path_parent(s, path)));
    return add_requirements(s, inputs, job, document, extras, path);
}

static int add_group(wf_scope *s, wf_inputs *inputs, const wf_job *job, const cJSON *document,
                     const char *name, wf_strings within, const char *path)
{
    const cJSON *groups = wf_json_get(document, "dependency-groups"), *found = NULL;
    const char *own = wf_json_text(wf_json_get(document, "project"), "name");
    wf_strings names = {0};
    name = wf_name_normalize(s, name);
    WF_JSON_EACH (group, cJSON_IsObject(groups) ? groups : NULL) {
        WF_PUSH(s, &names, group->string);
        found = wf_equal(wf_name_normalize(s, group->string), name) ? group : found;
    }
    if (!found)
        return wf_fail(s, WHEELFIT_USAGE, "it has no dependency group `%s`; it has %s", name,
                       names.count ? wf_join(s, &names, ", ") : "none");
    if (wf_strings_have(&within, name))
        return wf_fail(s, WHEELFIT_USAGE, "the dependency group `%s` includes itself", name);
    WF_PUSH(s, &within, name);
    WF_JSON_EACH (item, found) {
        const char *included = wf_json_text(item, "include-group");
        wf_requirement requirement;
        if (included) {
            WF_TRY(add_group(s, inputs, job, document, included, within, path));
            continue;
        }
        WF_TRY(wf_about(
            s, name,
            wf_requirement_parse(s, &requirement, cJSON_IsString(item) ? item->valuestring : "")));
        if (own && wf_equal(requirement.name, wf_name_normalize(s, own)))
            WF_TRY(add_requirements(s, inputs, job, document, requirement.extras, path));
        else
            add_line(s, inputs, wf_replace(s, item->valuestring, "\n", " "), path);
    }
    return WHEELFIT_OK;
}

int wf_inputs_add_group(wf_scope *s, wf_inputs *inputs, const wf_job *job, const char *group)
{
    const char *colon = strrchr(group, ':');
    const char *path = colon ? wf_copy_bytes(s, group, (size_t)(colon - group)) : "pyproject.toml";
    const cJSON *document;
    WF_TRY(wf_toml_load(s, &document, path, job->host.python.executable));
    WF_TRY(wf_about(s, path,
                    wf_inputs_add_locations(s, inputs, job, document, wf_path_parent(s, path))));
    return wf_about(
        s, path,
        add_group(s, inputs, job, document, colon ? colon + 1 : group, (wf_strings){0}, path));
}

/* With its hash; NULL if the table names no place. */
static const char *url_of(wf_scope *s, const cJSON *file, const char *lock)
{
    const char *url = wf_json_text(file, "url"), *path = wf_json_text(file, "path"),
               *sha256 = wf_json_text(wf_json_get(file, "hashes"), "sha256");
    if (path)
        url = wf_is_url(lock)
                  ? wf_url_resolve(s, lock, path)
                  : wf_url_from_location(s, wf_path_join(s, wf_path_parent(s, lock), path));
    return url && sha256 ? wf_format(s, "%s#sha256=%s", url, sha256) : url;
}

/* One for this host's Python, the more particular the better; or NULL. */
static const cJSON *best_wheel(wf_scope *s, const cJSON *wheels, const wf_host *host,
                               const char *lock)
{
    const cJSON *best = NULL;
    wf_candidate chosen = {0};
    WF_JSON_EACH (wheel, wheels) {
        wf_candidate file = {.url = url_of(s, wheel, lock)};
        wf_verdict verdict = {0};
        if (!file.url || !wf_filename_parse(s, &file.file, wf_url_filename(s, file.url)) ||
            !file.file.is_wheel)
            continue;
        wf_judge_tags(s, &verdict, file.file.tags, host);
        if (wf_fits(&verdict) && (!best || wf_candidate_compare(&file, &chosen, host) < 0)) {
            best = wheel;
            chosen = file;
        }
    }
    return best;
}

static int add_locked(wf_scope *s, wf_inputs *inputs, const wf_job *job, const cJSON *package,
                      const char *lock)
{
    static const char *const kinds[] = {"sdist", "archive", "directory", "vcs"};
    const cJSON *file = best_wheel(s, wf_json_get(package, "wheels"), &job->host, lock),
                *vcs = wf_json_get(package, "vcs");
    const char *name;
    bool applies;
    WF_TRY(wf_json_need_text(s, &name, package, "name"));
    WF_TRY(holds(s, &applies, package, job));
    if (!applies)
        return WHEELFIT_OK;
    for (size_t i = 0; !file && i < WF_COUNT(kinds); i++)
        file = wf_json_get(package, kinds[i]);
    const char *url = url_of(s, file, lock);
    if (!url)
        return wf_fail(s, WHEELFIT_MISFIT, "%s has no file for this Python and platform", name);
    if (file == vcs) {
        const char *type, *commit;
        WF_TRY(wf_json_need_text(s, &type, vcs, "type"));
        WF_TRY(wf_json_need_text(s, &commit, vcs, "commit-id"));
        url = wf_format(s, "%s+%s@%s", type, url, commit);
    }
    const char *text = wf_format(s, "%s @ %s", name, with_subdirectory(s, url, file));
    if (!wf_name_is_valid(name))
        return wf_fail(s, WHEELFIT_USAGE, "`%s` is not a valid name for a package", name);
    if (strpbrk(wf_after(text, " @ "), WF_SPACES))
        return wf_fail(s, WHEELFIT_USAGE, "the URL of %s has a space in it", name);
    WF_PUSH(s, &inputs->all,
            (wf_input){text, .is_editable = cJSON_IsTrue(wf_json_get(file, "editable")),
                       .line = text, .place = lock});
    return WHEELFIT_OK;
}

int wf_inputs_add_pylock(wf_scope *s, wf_inputs *inputs, wf_job *job, const cJSON *document,
                         const char *path)
{
    const char *format = wf_json_text(document, "lock-version");
    const wf_specifier *python = wf_specifier_parse(s, wf_json_text(document, "requires-python"));
    if (!format || !wf_starts_with(format, "1."))
        return wf_fail(s, WHEELFIT_USAGE, "its lock-version is not 1, which this release reads");
    if (job->host.python.version && !wf_specifier_allows(python, job->host.python.version))
        return wf_fail(s, WHEELFIT_MISFIT, "it needs Python %s, this one is %s", python->text,
                       job->host.python.version->text);
    WF_JSON_EACH (package, wf_json_get(document, "packages"))
        WF_TRY(add_locked(s, inputs, job, package, path));
    /* It lists everything. */
    job->options.no_deps = true;
    return WHEELFIT_OK;
}
