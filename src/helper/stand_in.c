/*
 * The program in the place of uv, and of the Python that PIP_PYTHON names. Under `wheelfit run` it
 * starts the hooks. Otherwise, as in a job that has outlived its `run`, it starts the real thing.
 */
#include "base/file.h"
#include "base/process.h"
#include "helper/helper.h"
#include "installer/run_hooks.h"

#include <stdio.h>

/* Set by `python -m uv`, which has a uv of its own. */
#define REAL_UV_VARIABLE "_WHEELFIT_UV"
#define PIP_CHILD_VARIABLE "_PIP_RUNNING_IN_SUBPROCESS"

bool wf_is_started_as_uv(char **argv)
{
    return wf_equal(wf_path_name(argv[0]), "uv");
}

/* pip starts its "Python" with the absolute path of a script, and with this variable set. */
bool wf_is_started_by_pip(char **argv)
{
    return argv[1] && argv[1][0] == '/' && wf_getenv(PIP_CHILD_VARIABLE);
}

int wf_helper_exec(wf_scope *s, const char *program, const char *const *arguments)
{
    wf_strings argv = {0};
    WF_PUSH(s, &argv, program);
    wf_strings_extend(s, &argv, arguments);
    wf_os_exec(program, argv.items);
    return wf_fail_errno(s, "cannot run %s", program);
}

static const char *find_real_uv(wf_scope *s)
{
    const char *self = wf_path_real(s, wf_os_own_program());
    if (wf_getenv(REAL_UV_VARIABLE))
        return wf_copy(s, wf_getenv(REAL_UV_VARIABLE));
    WF_EACH (folder, wf_split(s, getenv("PATH"), ":")) {
        const char *uv = wf_path_find_program(s, wf_path_join(s, *folder, "uv"));
        if (uv && !wf_equal(wf_path_real(s, uv), self))
            return uv;
    }
    return NULL;
}

static const char *find_python(wf_scope *s, const char *hooks, const char *uv)
{
    const char *known = wf_json_text(wf_run_hooks_settings(s, hooks), "python");
    if (known && wf_is_file(known))
        return known;
    if ((known = wf_path_find_program(s, "python3")))
        return known;
    const char *managed = wf_process_ask(
        s, (const char *[]){uv, "--quiet", "python", "find", "--no-project", "--system", NULL});
    return managed ? wf_trim(s, managed) : NULL;
}

int wf_uv_main(wf_scope *s, int *status, const char *const *argv)
{
    const char *hooks = wf_run_hooks_folder(), *uv = find_real_uv(s);
    wf_strings command = {0};
    *status = WHEELFIT_FAILED;
    wf_os_set_variable(REAL_UV_VARIABLE, NULL);
    if (!uv)
        return wf_fail(s, WHEELFIT_FAILED, "cannot run uv: it is no longer on PATH");
    const char *python = hooks ? find_python(s, hooks, uv) : NULL;
    if (python)
        WF_ADD(s, &command, python, "-I", "-S", wf_path_join(s, hooks, WF_HOOKS_SCRIPT), "uv");
    else if (hooks)
        fputs("warning: wheelfit leaves this command to uv, as no Python is installed yet\n",
              stderr);
    WF_PUSH(s, &command, uv);
    wf_strings_extend(s, &command, argv + 1);
    return wf_helper_exec(s, command.items[0], command.items + 1);
}

/* Returns a Python's name and options such as -I, up to its script, -m or -c. */
static wf_strings interpreter_words(wf_scope *s, wf_bytes line)
{
    wf_strings words = {0};
    bool is_value = false;
    WF_PUSH(s, &words, line.data);
    for (const char *word = line.data; (word += strlen(word) + 1) < line.data + line.size;) {
        if (!is_value && (word[0] != '-' || !word[1] || word[1] == '-'))
            break;
        /* Letters may be joined, as in -Im. The rest of a word after -W or -X is a value. */
        size_t length = is_value ? strlen(word) : strcspn(word, "cmWX");
        if (wf_is_one_of(word[length], "cm")) {
            WF_ADD(s, &words, length > 1 ? wf_copy_bytes(s, word, length) : NULL);
            break;
        }
        WF_PUSH(s, &words, word);
        is_value = word[length] && !word[length + 1];
    }
    return words;
}

/*
 * Runs pip again with the Python that started it, which is our parent. That Python finds its
 * virtual environment by its argv[0], so it is given the same one.
 */
int wf_pip_main(wf_scope *s, int *status, const char *const *argv)
{
    const char *hooks = wf_run_hooks_folder(),
               *parent = wf_format(s, "/proc/%d", wf_os_parent_pid()),
               *python = wf_path_real(s, wf_path_join(s, parent, "exe"));
    wf_bytes line;
    *status = WHEELFIT_FAILED;
    WF_TRY(wf_file_read(s, &line, wf_path_join(s, parent, "cmdline"), WF_PEEK_LIMIT));
    if (!python || !line.size)
        return wf_fail(s, WHEELFIT_FAILED, "cannot find the Python of this pip; unset PIP_PYTHON");
    wf_strings command = interpreter_words(s, line);
    if (hooks)
        WF_ADD(s, &command, wf_path_join(s, hooks, WF_HOOKS_SCRIPT), "pip");
    wf_strings_extend(s, &command, argv + 1);
    wf_os_set_variable("PIP_PYTHON", NULL);
    wf_os_set_variable(PIP_CHILD_VARIABLE, NULL);
    wf_os_exec(python, command.items);
    return wf_fail_errno(s, "cannot run %s", python);
}
