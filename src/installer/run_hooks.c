#include "installer/run_hooks.h"

#include "base/file.h"
#include "base/module.h"

#define UV_FUNCTION "BASH_FUNC_uv%%"

/* Activating an environment puts its own uv ahead of ours on PATH, but bash prefers a function. */
static const char uv_function[] =
    UV_FUNCTION "=() { if [ -O \"${" WF_HOOKS_VARIABLE "-}\" ]; then \"$" WF_HOOKS_VARIABLE
                "/bin/uv\" \"$@\"; else command uv \"$@\"; fi\n}";

const char *wf_run_hooks_folder(void)
{
    const char *folder = wf_getenv(WF_HOOKS_VARIABLE);
    return folder && wf_is_folder(folder) && wf_stat(folder).owner == wf_os_user() ? folder : NULL;
}

const cJSON *wf_run_hooks_settings(wf_scope *s, const char *folder)
{
    return folder ? wf_json_peek(s, wf_path_join(s, folder, "settings.json")) : NULL;
}

/* Removes an entry from a list such as PATH. Empty entries have a meaning, and so they stay. */
static const char *list_without(wf_scope *s, const char *list, const char *entry)
{
    char *rest = wf_replace(s, wf_format(s, ":%s:", list), wf_format(s, ":%s:", entry), ":");
    rest[strlen(rest) - 1] = '\0';
    return *rest ? rest + 1 : rest;
}

/* Returns the change that takes `old`'s hooks out of a search path and puts `new`'s first. */
static const char *change_list(wf_scope *s, const char *variable, const char *subfolder,
                               const char *old, const char *new)
{
    const char *list = wf_either(wf_getenv(variable), "");
    if (old)
        list = list_without(s, list, wf_path_join(s, old, subfolder));
    if (new)
        list = wf_format(s, "%s/%s%s%s", new, subfolder, *list ? ":" : "", list);
    return *list ? wf_format(s, "%s=%s", variable, list) : variable;
}

static bool pip_runs_hooks(wf_scope *s, const char *folder)
{
    const char *program = wf_json_text(wf_run_hooks_settings(s, folder), "program");
    return program && wf_equal(wf_getenv("PIP_PYTHON"), program);
}

wf_strings wf_run_hooks_removal(wf_scope *s, const char *folder)
{
    wf_strings changes =
        WF_STRINGS(s, WF_HOOKS_VARIABLE, change_list(s, "PATH", "bin", folder, NULL),
                   change_list(s, "PYTHONPATH", "site", folder, NULL));
    if (pip_runs_hooks(s, folder))
        WF_PUSH(s, &changes, "PIP_PYTHON");
    return changes;
}

/* Joins each flag into one word, --name=value, and adds those of an outer `run` not repeated. */
static wf_strings merged_flags(wf_scope *s, const wf_strings *words, const cJSON *outer)
{
    wf_strings flags = {0};
    WF_EACH (word, *words)
        if (wf_starts_with(*word, "--") || !flags.count)
            WF_PUSH(s, &flags, *word);
        else
            flags.items[flags.count - 1] =
                wf_format(s, "%s=%s", flags.items[flags.count - 1], *word);
    WF_JSON_EACH (flag, outer)
        if (cJSON_IsString(flag) &&
            !wf_strings_have(words, wf_copy_until(s, flag->valuestring, "=")))
            WF_PUSH(s, &flags, flag->valuestring);
    return flags;
}

static int write_settings(wf_scope *s, const char *folder, const wf_hook_settings *settings)
{
    const cJSON *outer = wf_run_hooks_settings(s, wf_run_hooks_folder());
    wf_strings install = merged_flags(s, &settings->install_flags, wf_json_get(outer, "install")),
               throttle =
                   merged_flags(s, &settings->throttle_flags, wf_json_get(outer, "throttle"));
    wf_json document = wf_json_new_document(s);
    wf_json_add_path(document, "program", settings->program);
    /* The script may delete its virtual environment, but not the Python that it was made from. */
    if (settings->python)
        wf_json_add_path(document, "python", wf_path_real(s, settings->python));
    wf_json_add_path(document, "cache", settings->cache);
    wf_json_add_paths(document, "install", &install);
    wf_json_add_paths(document, "throttle", &throttle);
    return wf_json_save(document, wf_path_join(s, folder, "settings.json"));
}

/* An outer `run` must hear of the installs under this one, so the two share one record. */
static int write_installs(wf_scope *s, const char *folder, const char *outer)
{
    if (outer)
        return wf_file_link(s, folder, WF_HOOKS_INSTALLS,
                            wf_path_join(s, outer, WF_HOOKS_INSTALLS));
    return wf_file_write_text(s, wf_path_join(s, folder, WF_HOOKS_INSTALLS), "");
}

int wf_run_hooks_write(wf_scope *s, const char **folder, wf_strings *environment,
                       const wf_hook_settings *settings)
{
    const char *outer = wf_run_hooks_folder();
    /* A job that outlives the command still has the folder on its PATH and PYTHONPATH. */
    WF_TRY(wf_folder_temporary_in_home(s, folder));
    if (strchr(*folder, ':'))
        return wf_fail(
            s, WHEELFIT_USAGE,
            "PATH cannot name %s, as it has a colon; set XDG_STATE_HOME to another folder",
            *folder);
    WF_TRY(write_settings(s, *folder, settings));
    WF_TRY(wf_module_write_hook(s, wf_path_join(s, *folder, "site"), "_wheelfit_run", "run_hook"));
    WF_TRY(wf_module_write_hook(s, wf_path_join(s, *folder, "plain"), "_wheelfit_first_use",
                                "first_use"));
    /* A link works where the folder is mounted noexec, and a script would not. */
    WF_TRY(wf_file_link(s, wf_path_join(s, *folder, "bin"), "uv", settings->program));
    WF_TRY(write_installs(s, *folder, outer));
    WF_ADD(s, environment, wf_format(s, WF_HOOKS_VARIABLE "=%s", *folder),
           change_list(s, "PYTHONPATH", "site", outer, *folder));
    /* pip starts itself again with this "Python", even under -I or with another PYTHONPATH. */
    if (!wf_getenv("PIP_PYTHON") || pip_runs_hooks(s, outer))
        WF_PUSHF(s, environment, "PIP_PYTHON=%s", settings->program);
    /* A script that asks whether uv is installed must get the true answer. */
    if (wf_path_find_program(s, "uv"))
        WF_ADD(s, environment, change_list(s, "PATH", "bin", outer, *folder),
               getenv(UV_FUNCTION) ? NULL : uv_function);
    return WHEELFIT_OK;
}
