#include "installer/ask.h"

#include "base/file.h"
#include "base/module.h"
#include "host/toml.h"
#include "installer/installer.h"
#include "installer/pip_run.h"
#include "net/url.h"

int wf_ask_uv(wf_scope *s, const char **answer, wf_process **process, const wf_pip *pip,
              const char *output_name, const wf_strings *lines, const wf_strings *arguments)
{
    wf_strings argv = {0},
               unknown = wf_toml_values(s, wf_json_get(pip->settings->classes, "not_for_compile"));
    wf_handover handover;
    const char *input;
    WF_TRY(wf_installer_command(s, &argv, true, &pip->environment->host->python, "compile"));
    WF_TRY(wf_handover_prepare(s, &handover, pip, lines));
    WF_TRY(wf_write_private(s, &input, "lines.txt", wf_join(s, lines, "\n")));
    const char *output = wf_path_join(s, wf_path_parent(s, input), output_name);
    WF_KEEP_IF(flag, handover.flags, !wf_strings_match(&unknown, *flag));
    WF_EXTEND(s, &argv, handover.flags);
    /* The user's settings may name an output file of their own, which must stay as it is. */
    WF_ADD(s, &argv, "--no-deps", "--output-file", output, input);
    wf_strings_extend(s, &argv, handover.files.items);
    wf_strings_extend(s, &argv, arguments->items);
    wf_detail(s, "Asking %s", wf_join(s, &argv, " "));
    WF_TRY(
        wf_process_run(s, process, &(wf_command){argv.items, .environment = handover.variables}));
    *answer = (*process)->status == 0 ? output : NULL;
    return WHEELFIT_OK;
}

static void add_filename(wf_scope *s, wf_strings *filenames, const cJSON *file)
{
    const char *name = wf_json_text(file, "name"), *url = wf_json_text(file, "url"),
               *path = wf_json_text(file, "path");
    if (name)
        WF_PUSH(s, filenames, name);
    else if (url || path)
        WF_PUSH(s, filenames, url ? wf_url_filename(s, url) : wf_path_name(path));
}

static int ask_uv_for_files(wf_scope *s, wf_strings *filenames, const wf_pip *pip, const char *name,
                            const wf_version *version)
{
    const char *answer;
    const cJSON *lock;
    wf_process *process;
    wf_strings lines = WF_STRINGS(s, wf_format(s, "%s===%s", name, version->text));
    /* wheelfit judges platforms itself, and the files may be for another machine. */
    wf_strings arguments = WF_STRINGS(s, "--universal");
    /* An override would take the place of our pin, and wheelfit has applied it already. */
    if (wf_requirements_find(&pip->policy->overrides, name)) {
        const char *pin;
        WF_TRY(wf_write_private(s, &pin, "pin.txt", lines.items[0]));
        WF_ADD(s, &arguments, "--overrides", pin);
    }
    WF_TRY(wf_ask_uv(s, &answer, &process, pip, "pylock.toml", &lines, &arguments));
    if (!answer && strstr(wf_buffer_text(&process->output), "No solution found")) {
        wf_detail(s, "uv refuses it: %s", wf_pip_reason(s, process));
        return WHEELFIT_OK;
    }
    if (!answer)
        return wf_pip_explain(s, process);
    WF_TRY(wf_toml_load(s, &lock, answer, pip->environment->host->python.executable));
    WF_JSON_EACH (package, wf_json_get(lock, "packages")) {
        add_filename(s, filenames, wf_json_get(package, "sdist"));
        WF_JSON_EACH (wheel, wf_json_get(package, "wheels"))
            add_filename(s, filenames, wheel);
    }
    return WHEELFIT_OK;
}

/* Finds the folder of pip's modules, and a Python to run them with. */
static int find_pip(wf_scope *s, const char **python, const char **folder, const wf_python *target)
{
    *python = wf_either(target->executable, wf_path_find_program(s, WF_PYTHON_NAME));
    *folder = wf_pip_folder(s, target);
    if (*folder)
        return WHEELFIT_OK;
    /* pip prints "pip 26.0 from FOLDER (python 3.12)". */
    const char *said =
        wf_after(wf_process_ask(s, (const char *[]){"pip3", "--version", NULL}), " from ");
    if (!said || !strrchr(said, '(') || !*python)
        return wf_fail(s, WHEELFIT_FAILED, "there is no pip to ask which files its settings allow");
    *folder = wf_trim(s, wf_copy_bytes(s, said, (size_t)(strrchr(said, '(') - said)));
    return WHEELFIT_OK;
}

static int ask_pip_for_files(wf_scope *s, wf_strings *filenames, const wf_pip *pip,
                             const char *name)
{
    wf_handover handover;
    wf_process *process;
    const char *python, *folder;
    WF_TRY(find_pip(s, &python, &folder, &pip->environment->host->python));
    WF_TRY(wf_handover_prepare(s, &handover, pip, &(wf_strings){0}));
    wf_strings argv = wf_module_command(s, python, "-I", "pip_private");
    WF_ADD(s, &argv, folder, name);
    wf_strings_extend(s, &argv, handover.flags.items);
    wf_detail(s, "Asking pip which files of %s it would consider", name);
    WF_TRY(
        wf_process_run(s, &process, &(wf_command){argv.items, .environment = handover.variables}));
    const cJSON *answer = wf_module_answer(s, process);
    if (!answer)
        return wf_fail(s, WHEELFIT_FAILED, "pip cannot say which files %s allows: %s",
                       pip->policy->restriction, wf_pip_reason(s, process));
    *filenames = wf_toml_values(s, answer);
    return WHEELFIT_OK;
}

int wf_ask_files(wf_scope *s, wf_strings *filenames, const wf_pip *pip, const char *name,
                 const wf_version *version)
{
    WF_SCOPE(scratch, s);
    wf_strings found = {0};
    if (pip->is_uv)
        WF_TRY(ask_uv_for_files(scratch, &found, pip, name, version));
    else
        WF_TRY(ask_pip_for_files(scratch, &found, pip, name));
    *filenames = WF_TEXTS(s, filename, found, wf_copy(s, *filename));
    return WHEELFIT_OK;
}
