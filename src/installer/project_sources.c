#include "installer/project_sources.h"

#include "base/file.h"
#include "base/hash.h"
#include "catalog/pylock.h"
#include "host/toml.h"
#include "installer/ask.h"
#include "installer/installer.h"
#include "installer/pip_run.h"
#include "installer/uv_indexes.h"
#include "net/url.h"

typedef struct {
    wf_pip uv;
    const wf_project_use *use;
    wf_uv_files project;
    wf_strings asked, others; /* the dependencies that have a source, and the rest */
    /* These are the `asked` names whose source may be an index, and those where it may be a URL. */
    wf_strings indexed, located;
    bool is_in_workspace;
} sources_query;

bool wf_uv_has_sources(const cJSON *pyproject)
{
    return wf_json_first(wf_json_get(wf_json_get(wf_json_get(pyproject, "tool"), "uv"), "sources"));
}

const cJSON *wf_uv_group_additions(const cJSON *pyproject, const char *group)
{
    const cJSON *uv = wf_json_get(wf_json_get(pyproject, "tool"), "uv");
    return wf_equal(group, "dev") ? wf_json_get(uv, "dev-dependencies") : NULL;
}

static wf_uv_sources sources_of(wf_scope *s, const sources_query *self, const char *name)
{
    return wf_uv_sources_of(s, self->uv.settings, &self->project, name);
}

/* pip cannot take one name from a certain index, so such a pin gets a warning or a refusal. */
static int pass_over_pin(wf_scope *s, const sources_query *self, const char *name)
{
    wf_set_error(s, "%s pins %s to an index in [tool.uv.sources], which pip does not read",
                 self->project.items[0].path, name);
    if (self->use->is_file)
        return wf_hint(s, WHEELFIT_USAGE, "pass --installer uv");
    wf_warn(s, "%s; --installer uv would obey it", wf_error_message(s));
    return WHEELFIT_OK;
}

static bool is_same_index(wf_scope *s, const char *a, const char *b)
{
    wf_strings left = wf_split(s, wf_url_strip_credentials(s, NULL, a), "/"),
               right = wf_split(s, wf_url_strip_credentials(s, NULL, b), "/");
    return wf_equal(wf_join(s, &left, "/"), wf_join(s, &right, "/"));
}

/* `url` is the index in which uv found the package, or NULL if uv was not asked. */
static int add_pin(wf_scope *s, wf_project_sources *sources, const sources_query *self,
                   const char *name, const char *url)
{
    WF_EACH (source, sources_of(s, self, name)) {
        wf_index named;
        if (!wf_json_text(*source, "index"))
            continue;
        WF_TRY(wf_uv_index_named(s, &named, self->uv.settings, &self->project, name,
                                 wf_json_text(*source, "index")));
        if (!url || is_same_index(s, named.url, url))
            WF_PUSH(s, &sources->pins, (wf_index_pin){name, named});
    }
    return WHEELFIT_OK;
}

/* One index and no condition leave no doubt, and so the index need not be reachable. */
static bool is_plain_pin(const wf_uv_sources *sources)
{
    return sources->count == 1 && wf_json_text(sources->items[0], "index") &&
           cJSON_GetArraySize(sources->items[0]) == 1;
}

static int classify_names(wf_scope *s, wf_project_sources *found, sources_query *self,
                          const wf_pip *pip)
{
    wf_strings names = WF_TEXTS(s, requirement, self->use->requirements, requirement->name);
    WF_EACH (file, self->project)
        WF_JSON_EACH (entry, self->use->is_dynamic ? wf_json_get(file->values, "sources") : NULL)
            WF_ADD(s, &names, entry->string ? wf_name_normalize(s, entry->string) : NULL);
    WF_EACH (dist, pip->environment->held)
        WF_PUSH(s, &names, dist->name);
    WF_EACH (each, wf_strings_distinct(s, names)) {
        const char *name = *each;
        wf_uv_sources sources = sources_of(s, self, name);
        bool is_indexed = WF_ANY(source, sources, wf_json_get(*source, "index"));
        bool is_open = sources.count && !wf_dists_find(&pip->environment->held, name) &&
                       !wf_strings_have(&pip->policy->exclusions, name) &&
                       !wf_requirements_find(&pip->policy->overrides, name);
        if (is_open && is_indexed && !pip->is_uv) {
            WF_TRY(pass_over_pin(s, self, name));
            is_open = false;
        } else if (is_open && is_plain_pin(&sources)) {
            WF_TRY(add_pin(s, found, self, name, NULL));
            is_open = false;
        }
        wf_strings_add_once(s, is_open ? &self->asked : &self->others, name);
        if (is_open && is_indexed)
            wf_strings_add_once(s, &self->indexed, name);
        if (is_open && !WF_ALL(source, sources, wf_json_get(*source, "index")))
            wf_strings_add_once(s, &self->located, name);
    }
    return WHEELFIT_OK;
}

/* All but the `names` are left out, as some of the rest may be on none of uv's indexes. */
static int ask(wf_scope *s, const char **answer, const sources_query *self, const wf_pip *uv,
               const wf_strings *names, const char *output_name)
{
    const wf_project_use *use = self->use;
    const char *file = self->project.items[0].path, *excludes;
    wf_strings arguments = {0}, others = self->others;
    wf_process *process;
    WF_EACH (name, self->asked)
        if (!wf_strings_have(names, *name))
            WF_PUSH(s, &others, *name);
    WF_TRY(wf_write_private(s, &excludes, "others.txt", wf_join(s, &others, "\n")));
    WF_ADD(s, &arguments, use->has_dependencies ? file : NULL, "--excludes", excludes, "--annotate",
           "--emit-index-annotation", "--annotation-style=split", "--no-universal");
    /* The project's build must list its requirements, and may need the environment's torch. */
    WF_ADD(s, &arguments, use->is_dynamic && use->is_extension ? "--no-build-isolation" : NULL);
    WF_EACH (extra, use->extras)
        WF_PUSHF(s, &arguments, "--extra=%s", *extra);
    WF_EACH (group, use->groups)
        WF_PUSHF(s, &arguments, "--group=%s:%s", file, *group);
    WF_TRY(wf_ask_uv(s, answer, &process, uv, output_name, &(wf_strings){0}, &arguments));
    return *answer ? WHEELFIT_OK : wf_about(s, file, wf_pip_explain(s, process));
}

static int ask_for_locations(wf_scope *s, wf_json answer, const sources_query *self)
{
    const wf_python *python = &self->uv.environment->host->python;
    wf_pip uv = self->uv;
    wf_buffer config = {0};
    const char *path;
    const cJSON *document;
    wf_pylock lock;
    /* uv would build each folder to learn its version, and an extension's build needs torch. */
    WF_EACH (name, self->located)
        wf_appendf(s, &config, "[[dependency-metadata]]\nname = \"%s\"\nversion = \"0\"\n", *name);
    WF_TRY(wf_write_private(s, &uv.config_file, "uv.toml", wf_buffer_text(&config)));
    WF_TRY(ask(s, &path, self, &uv, &self->located, "pylock.toml"));
    WF_TRY(wf_toml_load(s, &document, path, python->executable));
    WF_TRY(wf_pylock_read(s, &lock, document, path, python, &(wf_pylock_choice){0}));
    WF_EACH (package, lock)
        if (package->url) {
            wf_json entry = wf_json_add_object(answer, package->name);
            wf_json_add_path(entry, "url", package->url);
            wf_json_add_bool(entry, "editable", package->is_editable);
        }
    return WHEELFIT_OK;
}

/* A lock does not name indexes, but a requirements file has "# from URL" under each package. */
static int ask_for_indexes(wf_scope *s, wf_json answer, const sources_query *self)
{
    const char *path, *name = "";
    wf_strings open = WF_FILTER(s, each, self->indexed, !wf_json_get(answer.node, *each));
    if (!open.count)
        return WHEELFIT_OK;
    WF_TRY(ask(s, &path, self, &self->uv, &open, "requirements.txt"));
    WF_EACH (line, wf_split(s, wf_file_peek(s, path), "\n")) {
        const char *index = wf_after(*line, "# from ");
        if (**line != ' ')
            name = wf_leading_name(s, *line);
        else if (index)
            wf_json_add_path(wf_json_add_object(answer, name), "index",
                             wf_url_strip_credentials(s, NULL, index));
    }
    WF_EACH (each, open)
        if (!wf_json_get(answer.node, *each) && !self->use->is_dynamic)
            return wf_fail(s, WHEELFIT_FAILED, "uv does not say which index %s comes from", *each);
    return WHEELFIT_OK;
}

/* The key covers all that uv's answer depends on. */
static const char *cache_key_of(wf_scope *s, const sources_query *self)
{
    const wf_python *python = &self->uv.environment->host->python;
    const wf_project_use *use = self->use;
    wf_strings fields =
        WF_STRINGS(s, wf_installer_stamp(s, true, python), python->executable,
                   wf_version_text(python->version), use->has_dependencies ? "all" : "groups",
                   wf_join(s, &use->extras, ","), wf_join(s, &use->groups, ","),
                   wf_join(s, &self->asked, ","), self->uv.sources.no_index ? "none" : "indexes");
    WF_EACH (file, self->project) {
        WF_ADD(s, &fields, file->path, wf_file_peek(s, file->path));
        WF_EACH (glob,
                 wf_toml_values(s, wf_json_get(wf_json_get(file->values, "workspace"), "members")))
            WF_EACH (member, wf_glob(s, wf_format(s, "%s/%s/pyproject.toml", file->folder, *glob)))
                WF_ADD(s, &fields, *member, wf_file_stamp(s, *member));
    }
    WF_EACH (setting, self->uv.settings->all) {
        wf_strings values = wf_setting_values(s, setting);
        if (setting->kind != WF_HARMLESS && setting->kind != WF_UNCLASSIFIED)
            WF_ADD(s, &fields, setting->name, wf_join(s, &values, "\n"));
    }
    return wf_key(s, &fields);
}

/* A branch may have moved, and a member of a workspace may have gone. */
static bool still_holds(wf_scope *s, const cJSON *answer)
{
    WF_JSON_EACH (entry, answer) {
        const char *url = wf_json_text(entry, "url"),
                   *path = url ? wf_url_local_path(s, url) : NULL;
        if (url && (wf_starts_with(url, "git+") || (path && !wf_exists(path))))
            return false;
    }
    return answer;
}

static int find_answer(wf_scope *s, const cJSON **answer, const sources_query *self)
{
    const char *subject = cache_key_of(s, self);
    *answer = wf_json_get(wf_store_recall(s, self->uv.store, "answers", subject), "sources");
    if (!self->use->is_dynamic && still_holds(s, *answer))
        return WHEELFIT_OK;
    wf_json note = wf_json_new_document(s), fresh = wf_json_add_object(note, "sources");
    if (self->located.count || self->is_in_workspace)
        WF_TRY(ask_for_locations(s, fresh, self));
    WF_TRY(ask_for_indexes(s, fresh, self));
    *answer = fresh.node;
    /* An answer with a password or a token in a URL is not stored. */
    const char *text = wf_json_print_line(note);
    if (wf_equal(text, wf_drop_passwords(wf_copy(s, text))))
        wf_store_remember(note, self->uv.store, "answers", subject);
    return WHEELFIT_OK;
}

/* uv hides the login of a URL that it prints, so that comes from the table. */
static const char *with_login(wf_scope *s, const char *url, const wf_uv_sources *sources)
{
    WF_EACH (source, *sources) {
        const char *git = wf_json_text(*source, "git"),
                   *own = wf_either(git, wf_json_text(*source, "url")), *login;
        const char *bare = own ? wf_url_strip_credentials(s, &login, own) : NULL;
        if (bare && login && strstr(wf_url_strip_credentials(s, NULL, url), wf_url_origin(s, bare)))
            return wf_url_with_credentials(s, url, login);
    }
    return url;
}

int wf_ask_project_sources(wf_scope *s, wf_project_sources *sources, const wf_pip *pip,
                           const wf_project_use *use)
{
    const wf_python *python = &pip->environment->host->python;
    sources_query self = {*pip, use,
                          .project = wf_uv_project_files(s, use->folder, &pip->settings->project,
                                                         python->executable)};
    wf_settings settings;
    const cJSON *answer;
    *sources = (wf_project_sources){0};
    /* uv is always asked about a workspace, since it refuses a member that has no source. */
    self.is_in_workspace = pip->is_uv && !wf_settings_is_on(pip->settings, "no-sources") &&
                           WF_ANY(file, self.project, wf_json_get(file->values, "workspace"));
    WF_TRY(classify_names(s, sources, &self, pip));
    if (!self.asked.count && !self.is_in_workspace)
        return WHEELFIT_OK;
    if (!wf_path_find_program(s, "uv")) {
        wf_set_error(s, "%s says in [tool.uv.sources] where %s comes from, and only uv reads that",
                     self.project.items[0].path, wf_join(s, &self.asked, ", "));
        return wf_hint(s, WHEELFIT_FAILED, "install uv: pip install uv");
    }
    if (!pip->is_uv) {
        WF_TRY(wf_uv_settings_read(s, &settings, &(wf_strings){0}, python, false));
        self.uv.settings = &settings;
        self.uv.is_uv = true;
    }
    WF_TRY(find_answer(s, &answer, &self));
    WF_JSON_EACH (entry, answer) {
        const char *name = entry->string, *url = wf_json_text(entry, "url");
        wf_uv_sources own = sources_of(s, &self, name);
        if (url)
            WF_PUSH(s, &sources->locations,
                    (wf_location){name, with_login(s, url, &own), wf_json_flag(entry, "editable")});
        else if (wf_json_text(entry, "index"))
            WF_TRY(add_pin(s, sources, &self, name, wf_json_text(entry, "index")));
    }
    return WHEELFIT_OK;
}
