/* uv's settings, from its files and UV_* variables, in uv's order of precedence. */
#include "base/file.h"
#include "base/process.h"
#include "host/toml.h"
#include "installer/setting.h"

/* Whether the text of a pyproject.toml can have a [tool.uv], which saves parsing the others. */
static bool may_configure_uv(const char *text)
{
    return text && wf_wildcard_match("*tool*[.{\"' \n]uv[].=\"' \t]*", text);
}

/* Parsing TOML starts a Python, so a `known` file is not parsed again. */
static wf_uv_file read_pyproject(wf_scope *s, const char *folder, const wf_uv_files *known,
                                 const char *python)
{
    const wf_uv_file *same = WF_FIRST(each, *known, wf_equal(each->folder, folder));
    wf_uv_file file = {.path = wf_path_join(s, folder, "pyproject.toml"), .folder = folder};
    if (same)
        return *same;
    if (!wf_is_file(file.path) || !may_configure_uv(wf_file_peek(s, file.path)))
        return file;
    if (wf_toml_load(s, &file.pyproject, file.path, python) != WHEELFIT_OK)
        wf_warn(s, "ignoring uv's settings in %s", wf_error_message(s));
    file.values = wf_json_get(wf_json_get(file.pyproject, "tool"), "uv");
    return file;
}

static const char *nearest_project(wf_scope *s, const char *folder)
{
    while (folder && !wf_is_file(wf_path_join(s, folder, "pyproject.toml")))
        folder = wf_path_above(s, folder);
    return folder;
}

static bool lists_folder(wf_scope *s, const wf_uv_file *root, const char *key, const char *folder)
{
    WF_EACH (glob, wf_toml_values(s, wf_json_get(wf_json_get(root->values, "workspace"), key))) {
        const char *pattern = wf_path_absolute(s, wf_path_join(s, root->folder, *glob));
        if (strstr(*glob, "**") ? wf_wildcard_match(pattern, folder)
                                : wf_wildcard_match_path(pattern, folder))
            return true;
    }
    return false;
}

wf_uv_files wf_uv_project_files(wf_scope *s, const char *folder, const wf_uv_files *known,
                                const char *python)
{
    wf_uv_files files = {0};
    const char *project = nearest_project(s, wf_path_absolute(s, folder));
    if (!project)
        return files;
    WF_PUSH(s, &files, read_pyproject(s, project, known, python));
    const char *outer = nearest_project(s, wf_path_above(s, project));
    if (!outer || wf_json_get(files.items[0].values, "workspace"))
        return files;
    wf_uv_file root = read_pyproject(s, outer, known, python);
    if (lists_folder(s, &root, "members", project) && !lists_folder(s, &root, "exclude", project))
        WF_PUSH(s, &files, root);
    return files;
}

static int add_file(wf_scope *s, wf_uv_files *files, const char *path, const char *python)
{
    wf_uv_file file = {.path = path, .folder = wf_path_parent(s, wf_path_absolute(s, path))};
    WF_TRY(wf_toml_load(s, &file.values, path, python));
    WF_PUSH(s, files, file);
    return WHEELFIT_OK;
}

static int add_nearest_file(wf_scope *s, wf_uv_files *files, const char *folder,
                            const wf_uv_files *known, const char *python)
{
    for (; folder; folder = wf_path_above(s, folder)) {
        if (wf_is_file(wf_path_join(s, folder, "uv.toml")))
            return add_file(s, files, wf_path_join(s, folder, "uv.toml"), python);
        wf_uv_file project = read_pyproject(s, folder, known, python);
        if (project.values) {
            WF_PUSH(s, files, project);
            break;
        }
    }
    return WHEELFIT_OK;
}

static const char *system_file(wf_scope *s)
{
    wf_strings folders = wf_split(s, wf_os_config_folders(), WF_SEARCH_SEPARATOR);
    WF_ADD(s, &folders, WF_ON_WINDOWS ? NULL : "/etc");
    WF_EACH (folder, folders)
        if (wf_is_file(wf_path_join(s, *folder, "uv/uv.toml")))
            return wf_path_join(s, *folder, "uv/uv.toml");
    return NULL;
}

static bool seeks_files(const wf_settings *settings)
{
    return !wf_settings_find(settings, "config-file") &&
           !wf_settings_is_on(settings, "no-config") && !wf_settings_is_on(settings, "isolated");
}

const char *wf_uv_system_folders_with(wf_scope *s, const wf_settings *settings, const char *folder)
{
    /* On Windows, uv has one such folder, and no variable names another. */
    if (WF_ON_WINDOWS || !seeks_files(settings) ||
        wf_settings_is_on(settings, "no-system-config") || system_file(s) || strchr(folder, ':'))
        return NULL;
    return wf_format(s, "%s:%s", folder, wf_os_config_folders());
}

/* Lists uv's files by precedence, with the nearest first. */
static int find_files(wf_scope *s, wf_uv_files *files, const wf_settings *settings,
                      const wf_uv_files *project, const char *start, const char *python)
{
    const char *named = wf_settings_text(settings, "config-file");
    const char *own = wf_user_path(s, WF_USER_CONFIG, "uv/uv.toml");
    if (!seeks_files(settings))
        return named ? add_file(s, files, named, python) : WHEELFIT_OK;
    const wf_uv_file *root = project->count ? &project->items[project->count - 1] : NULL;
    WF_TRY(add_nearest_file(s, files, root ? root->folder : start, project, python));
    if (own && wf_is_file(own))
        WF_TRY(add_file(s, files, own, python));
    const char *system = wf_settings_is_on(settings, "no-system-config") ? NULL : system_file(s);
    return system ? add_file(s, files, system, python) : WHEELFIT_OK;
}

static bool is_listed(wf_scope *s, const wf_settings *settings, const char *key, const char *name)
{
    wf_strings patterns = wf_toml_values(s, wf_json_get(settings->classes, key));
    return wf_strings_match(&patterns, name);
}

/* A flag takes the place of its variable. */
static void add_variable(wf_scope *s, wf_settings *settings, const char *variable)
{
    const char *name = wf_copy_until(s, variable, "="), *text = wf_getenv(name),
               *meant = wf_json_text(wf_json_get(settings->classes, "variables"), name);
    wf_setting setting = {meant, .origin = WF_FROM_VARIABLE, .place = name, .text = text};
    if (text && meant && !wf_settings_find(settings, meant)) {
        setting = wf_setting_classify(settings, setting);
        /* A switch that is off in a variable does not overrule a file. */
        if (wf_setting_is_on(&setting))
            WF_PUSH(s, &settings->all, setting);
    } else if (text && !meant && !is_listed(s, settings, "passed_variables", name) &&
               !is_listed(s, settings, "harmless_variables", name)) {
        setting.name = name;
        setting.kind = WF_UNCLASSIFIED;
        WF_PUSH(s, &settings->all, setting);
    }
}

static void add_entry(wf_scope *s, wf_settings *settings, const wf_uv_file *file,
                      const char *prefix, const cJSON *entry)
{
    wf_setting setting = {wf_format(s, "%s%s", prefix, entry->string), .origin = WF_FROM_FILE,
                          .text = cJSON_GetStringValue(entry), .value = entry,
                          .folder = file->folder};
    setting.place = wf_format(s, "`%s` in %s", setting.name, file->path);
    if (cJSON_IsBool(entry))
        setting.text = cJSON_IsTrue(entry) ? "1" : "0";
    WF_PUSH(s, &settings->all, wf_setting_classify(settings, setting));
}

/* The keys of an [[index]] are classed too, as "index.KEY". */
static void add_table(wf_scope *s, wf_settings *settings, const wf_uv_file *file,
                      const cJSON *table)
{
    WF_JSON_EACH (entry, cJSON_IsObject(table) ? table : NULL)
        if (!wf_equal(entry->string, "pip"))
            add_entry(s, settings, file, "", entry);
    WF_JSON_EACH (index, wf_json_get(table, "index"))
        WF_JSON_EACH (entry, cJSON_IsObject(index) ? index : NULL)
            add_entry(s, settings, file, "index.", entry);
}

int wf_uv_settings_read(wf_scope *s, wf_settings *settings, const wf_strings *flags,
                        const wf_python *python, bool is_for_project)
{
    wf_uv_files files = {0}, project = {0};
    *settings = wf_settings_of_flags(s, true, flags);
    WF_EACH (variable, wf_variables())
        if (wf_starts_with(*variable, "UV_") || wf_starts_with(*variable, "SSL_CLIENT_CERT="))
            add_variable(s, settings, *variable);
    const char *start = wf_path_absolute(s, wf_either(wf_settings_text(settings, "project"), "."));
    if (seeks_files(settings) || wf_settings_find(settings, "config-file"))
        project = wf_uv_project_files(s, start, &project, python->executable);
    WF_TRY(find_files(s, &files, settings, &project, start, python->executable));

    /* The [pip] table of any file comes before the top of every file. */
    WF_EACH (file, files)
        add_table(s, settings, file, is_for_project ? NULL : wf_json_get(file->values, "pip"));
    WF_EACH (file, files)
        add_table(s, settings, file, file->values);
    settings->project = project;
    return WHEELFIT_OK;
}
