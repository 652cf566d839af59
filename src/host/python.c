#include "host/python.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/path.h"
#include "host/python_memory.h"
#include "host/system.h"
#include "host/torch.h"

enum { QUERY_SECONDS = 120, OLDEST_MINOR = 8 };

static const char *default_python(void)
{
    const char *environment = wf_getenv("VIRTUAL_ENV");
    if (!environment)
        environment = wf_getenv("CONDA_PREFIX");
    if (!environment && wf_is_file(".venv/pyvenv.cfg"))
        environment = ".venv";
    return environment ? environment : "python3";
}

int wf_python_start(wf_scope *s, wf_python_inquiry *inquiry, const wf_python_query *query)
{
    const char *chosen = query->chosen ? query->chosen : default_python();
    if (query->user && query->target)
        return wf_fail(s, WHEELFIT_USAGE, "--user and --target exclude each other");
    /* Links are not resolved: a venv's python is one, and its target is another environment. */
    const char *python = wf_path_find_program(s, chosen);
    if (!python && wf_is_folder(chosen))
        python = wf_path_find_program(s, wf_path_join(s, chosen, "bin/python"));
    if (!python)
        return wf_fail(s, WHEELFIT_USAGE,
                       "found no Python interpreter at `%s`; name one with --python", chosen);
    *inquiry = (wf_python_inquiry){0};
    WF_ADD(s, &inquiry->argv, python, "-B", "-c", wf_embedded_text("src/host/describe_python.py"),
           query->user     ? "user"
           : query->target ? "target"
                           : NULL,
           query->target);
    if (query->memory &&
        (inquiry->recalled = wf_python_recall(s, query->memory, inquiry->argv.items)))
        return WHEELFIT_OK;
    wf_command command = {
        .argv = inquiry->argv.items, .output = WF_OUTPUT_SEPARATE, .timeout = QUERY_SECONDS};
    return wf_process_start(s, &inquiry->child, &command);
}

const cJSON *wf_python_answer(wf_scope *s, const wf_process *helper)
{
    const char *answer = wf_after(wf_buffer_text(&helper->output), "\nwheelfit:");
    const cJSON *value;
    if (!answer || helper->status != 0)
        return NULL;
    answer = wf_copy_until(s, answer, "\n");
    return wf_json_parse(s, &value, wf_bytes_of(answer)) == WHEELFIT_OK ? value : NULL;
}

static int read_paths(wf_scope *s, wf_python *python, const cJSON *answer)
{
    const cJSON *paths = wf_json_get(answer, "paths");
    const char *stdlib;
    WF_TRY(wf_json_need_text(s, &python->executable, answer, "executable"));
    WF_TRY(wf_json_need_text(s, &python->prefix, answer, "prefix"));
    WF_TRY(wf_json_need_text(s, &python->scheme.purelib, paths, "purelib"));
    WF_TRY(wf_json_need_text(s, &python->scheme.platlib, paths, "platlib"));
    WF_TRY(wf_json_need_text(s, &python->scheme.scripts, paths, "scripts"));
    WF_TRY(wf_json_need_text(s, &python->scheme.headers, paths, "headers"));
    WF_TRY(wf_json_need_text(s, &python->scheme.data, paths, "data"));
    WF_TRY(wf_json_need_text(s, &python->include, paths, "include"));
    WF_TRY(wf_json_need_text(s, &stdlib, paths, "stdlib"));
    const char *marker = wf_path_join(s, stdlib, "EXTERNALLY-MANAGED");
    if (!python->is_virtual && python->destination != WF_TARGET_FOLDER && wf_is_file(marker))
        python->externally_managed = marker;
    return wf_json_read_texts(s, &python->path, answer, "path");
}

int wf_python_finish(wf_scope *s, wf_host *host, const wf_python_inquiry *inquiry,
                     const wf_python_query *query)
{
    wf_process *child = inquiry->child;
    if (child)
        WF_TRY(wf_process_wait(child));
    const cJSON *answer = child ? wf_python_answer(s, child) : inquiry->recalled;
    if (child && query->memory)
        wf_python_remember(s, query->memory, inquiry->argv.items, answer);
    wf_python *python = &host->python;
    *python = (wf_python){
        .abi = wf_json_text(answer, "abi"),
        .is_virtual = cJSON_IsTrue(wf_json_get(answer, "virtual")),
        .has_pip = wf_json_text(answer, "pip"),
        .destination = query->user     ? WF_USER_SITE
                       : query->target ? WF_TARGET_FOLDER
                                       : WF_OWN_SITE,
    };
    for (size_t i = 0; i < WF_MARKER_VARIABLES; i++)
        python->markers.values[i] =
            wf_json_text(wf_json_get(answer, "markers"), wf_marker_names[i]);
    python->version = wf_version_parse_start(s, python->markers.values[WF_PYTHON_FULL_VERSION]);
    if (!python->version || !python->abi || wf_version_part(python->version, 1) < OLDEST_MINOR) {
        const char *said = child ? wf_last_lines(s, wf_buffer_text(&child->errors), 1) : "";
        return wf_fail(s, WHEELFIT_USAGE,
                       "the target interpreter is not a working Python 3.%d or later%s%s",
                       OLDEST_MINOR, *said ? ": " : "", said);
    }
    WF_TRY(read_paths(s, python, answer));
    python->is_conda = wf_is_folder(wf_path_join(s, python->prefix, "conda-meta"));
    if (query->user && !cJSON_IsTrue(wf_json_get(answer, "user_site"))) {
        wf_set_error(s, "%s does not look in the user's site", python->executable);
        return wf_hint(s, WHEELFIT_USAGE, "use --target DIR, and put DIR on PYTHONPATH");
    }
    if (cJSON_IsTrue(wf_json_get(answer, "musl"))) {
        host->libc = "musl";
        host->libc_version = wf_musl_version(s);
    }
    host->torch = wf_torch_read(s, wf_json_text(answer, "torch"));
    return WHEELFIT_OK;
}
