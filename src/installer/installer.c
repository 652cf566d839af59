#include "installer/installer.h"

#include "base/file.h"
#include "base/process.h"

int wf_installer_read(wf_scope *s, wf_settings *settings, const char *named,
                      const wf_strings *flags, const wf_python *python, bool is_for_project)
{
    if (named && !wf_equal(named, "pip") && !wf_equal(named, "uv"))
        return wf_fail(s, WHEELFIT_USAGE, "--installer: expected pip or uv, not `%s`", named);
    /* pip comes first: uv does not see a torch that a .pth file or the base Python supplies. */
    if (named ? wf_equal(named, "pip") : python->has_pip || !wf_path_find_program(s, "uv"))
        return wf_pip_settings_read(s, settings, flags, python);
    WF_TRY(wf_uv_settings_read(s, settings, flags, python, is_for_project));
    /* A profile has no environment to show which tool is used, so uv counts only if configured. */
    if (named || python->executable || WF_ANY(each, settings->all, each->kind < WF_PASSED))
        return WHEELFIT_OK;
    return wf_pip_settings_read(s, settings, flags, python);
}

int wf_installer_command(wf_scope *s, wf_strings *argv, bool is_uv, const wf_python *python,
                         const char *verb)
{
    const char *program = wf_path_find_program(s, is_uv ? "uv" : "pip3"),
               *executable = python->executable;
    const char *target = executable ? wf_format(s, "--python=%s", executable) : NULL;
    if (!is_uv && python->has_pip)
        WF_ADD(s, argv, executable, "-m", "pip", verb);
    else if (program && is_uv)
        WF_ADD(s, argv, program, "pip", verb, target);
    else if (program)
        WF_ADD(s, argv, program, target, verb);
    else if (is_uv || wf_path_find_program(s, "uv"))
        return wf_fail(s, WHEELFIT_FAILED, "--installer names %s, which is not on PATH",
                       is_uv ? "uv" : "pip");
    else {
        wf_set_error(s, "dependencies need pip or uv, and %s has neither",
                     wf_either(executable, "this machine"));
        return wf_hint(s, WHEELFIT_FAILED, "install one of them, or pass --no-deps");
    }
    return WHEELFIT_OK;
}

const char *wf_pip_folder(wf_scope *s, const wf_python *python)
{
    const char *const *site =
        WF_FIRST(each, python->path, wf_is_file(wf_path_join(s, *each, "pip/__init__.py")));
    return site ? wf_path_join(s, *site, "pip") : NULL;
}

const char *wf_installer_stamp(wf_scope *s, bool is_uv, const wf_python *python)
{
    const char *folder = is_uv ? NULL : wf_pip_folder(s, python);
    const char *program = is_uv ? "uv" : "pip3";
    const char *path =
        folder ? wf_path_join(s, folder, "__init__.py") : wf_path_find_program(s, program);
    return path ? wf_format(s, "%s %s", path, wf_file_stamp(s, path)) : NULL;
}

/* Returns the output of `install --help`, which is empty if there is no installer to ask. */
static const char *help_text(wf_scope *s, bool is_uv, const wf_python *python,
                             const wf_store *store)
{
    const char *stamp = wf_installer_stamp(s, is_uv, python);
    const char *help =
        stamp ? wf_json_text(wf_store_recall(s, store, "answers", stamp), "help") : "";
    wf_strings argv = {0};
    if (help)
        return help;
    wf_installer_command(s, &argv, is_uv, python, "install");
    WF_ADD(s, &argv, "--help");
    if (!(help = wf_process_ask(s, argv.items)))
        return "";
    wf_json note = wf_json_new_document(s);
    wf_json_add_text(note, "help", help);
    wf_store_remember(note, store, "answers", stamp);
    return help;
}

/*
 * A setting with no class may be new in this installer. But it may also be a typo, belong to
 * another command, or be a variable such as UV_VERSION, and then the installer ignores it too.
 */
static bool is_known_to_installer(wf_scope *s, const wf_settings *settings,
                                  const wf_setting *setting, const wf_python *python,
                                  const wf_store *store)
{
    /* uv's help does not list the keys of its files. */
    if (setting->origin == WF_FROM_FLAG || setting->value)
        return true;
    wf_strings words =
        wf_split(s, help_text(s, settings->is_uv, python, store), ",=[]`\"" WF_SPACES);
    return wf_strings_have(&words,
                           settings->is_uv ? setting->name : wf_format(s, "--%s", setting->name));
}

static bool is_refused(const wf_setting *setting, bool installs)
{
    if (setting->kind == WF_OURS_ONLY_AS_FLAG)
        return setting->origin != WF_FROM_FLAG && installs;
    return setting->kind == WF_REFUSED || (setting->kind == WF_REFUSED_FOR_INSTALL && installs);
}

static int refuse(wf_scope *s, const wf_settings *settings, const wf_setting *setting)
{
    const char *tool = settings->is_uv ? "uv" : "pip";
    if (setting->kind == WF_UNCLASSIFIED)
        wf_set_error(s, "wheelfit does not know %s's setting %s, and so cannot obey it", tool,
                     setting->place);
    else
        wf_set_error(s, "wheelfit cannot obey %s's setting %s", tool, setting->place);
    if (setting->option)
        return wf_hint(s, WHEELFIT_USAGE, "remove it, and pass --%s to wheelfit", setting->option);
    return wf_hint(s, WHEELFIT_USAGE, "remove it, or run %s without wheelfit", tool);
}

int wf_installer_check(wf_scope *s, const wf_settings *settings, const wf_python *python,
                       const wf_store *store, bool installs)
{
    WF_EACH (setting, settings->all)
        if ((is_refused(setting, installs) && wf_settings_is_on(settings, setting->name)) ||
            (setting->kind == WF_UNCLASSIFIED &&
             is_known_to_installer(s, settings, setting, python, store)))
            return refuse(s, settings, setting);
    const wf_setting *guard = wf_settings_find(settings, "require-virtualenv");
    if (guard && wf_setting_is_on(guard) && installs && python->executable && !python->is_virtual)
        return wf_fail(s, WHEELFIT_USAGE, "%s is not in a virtual environment, which %s requires",
                       python->executable, guard->place);
    return WHEELFIT_OK;
}
