#include "build/hooks.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "toolchain/overlay.h"

static const char *answer_path(wf_scope *s, const wf_hooks *hooks)
{
    return wf_path_join(s, hooks->folder, "answer.json");
}

static int hook_command(wf_scope *s, wf_command *command, const wf_hooks *hooks,
                        const char *const *arguments)
{
    const wf_build_request *request = hooks->request;
    const wf_host *host = request->pip->environment->host;
    wf_strings argv = {0};
    WF_ADD(s, &argv, host->python.executable, "-c", wf_embedded_text("src/build/build_hooks.py"),
           arguments[0], answer_path(s, hooks));
    wf_strings_extend(s, &argv, arguments + 1);
    *command = (wf_command){
        .argv = argv.items, .folder = hooks->project, .output = WF_OUTPUT_LOG, .log = hooks->log};

    wf_overlay_settings overlay = {.helper = request->helper,
                                   .toolchain = request->toolchain,
                                   .gpus = request->gpus,
                                   .are_visible = wf_equal(host->gpu_source, WF_VISIBLE_GPUS),
                                   .defines = hooks->defines,
                                   .tool_folders = wf_build_tools_path(s, &hooks->tools),
                                   .python_folders = hooks->tools.folders};
    WF_TRY(wf_overlay_make(s, &command->environment, request->store, &overlay));
    /* Some builds run pip, which must not reach the user's environment. */
    WF_ADD(s, &command->environment, "PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1",
           wf_format(s, "PIP_TARGET=%s/pip", hooks->folder),
           wf_format(s, "TMPDIR=%s/tmp", hooks->folder), "LANGUAGE=C");
    /* For find_package(Torch), wherever torch is installed. */
    wf_strings prefixes = wf_split(s, getenv("CMAKE_PREFIX_PATH"), ":");
    WF_ADD(s, &prefixes, host->torch.folder);
    WF_PUSH(s, &command->environment,
            wf_format(s, "CMAKE_PREFIX_PATH=%s", wf_join(s, &prefixes, ":")));
    WF_EACH (setting, hooks->settings)
        WF_PUSH(s, &command->environment, wf_replace(s, *setting, "{build_dir}", hooks->folder));
    return WHEELFIT_OK;
}

static int fail(wf_scope *s, wf_hooks *hooks, wf_failure failure)
{
    hooks->failure = failure;
    if (failure.status == WHEELFIT_MISFIT)
        wf_set_error(s, "%s%s", failure.cause,
                     *failure.excerpt ? wf_format(s, " (see %s)", hooks->log_path) : "");
    else
        wf_set_error(
            s, "%s%s%s\n%s\nThe full log is %s", hooks->request->name, failure.cause ? ": " : " ",
            failure.cause ? failure.cause : "did not compile:", failure.excerpt, hooks->log_path);
    return failure.hint ? wf_hint(s, failure.status, "%s", failure.hint) : failure.status;
}

/* The log holds every hook and every try; this one's part begins at `start`. */
static int explain(wf_scope *s, wf_hooks *hooks, uint64_t start)
{
    wf_bytes log = {"", 0};
    wf_file_read(s, &log, hooks->log_path, WF_GIB);
    return fail(s, hooks,
                wf_failure_read(s, log.data + WF_MIN(start, log.size), hooks->project,
                                hooks->request->pip->environment->host));
}

int wf_hooks_foresee_import(wf_scope *s, wf_hooks *hooks)
{
    const char *const argv[] = {hooks->request->pip->environment->host->python.executable,
                                "-B",
                                "-c",
                                wf_embedded_text("src/build/foresee_import.py"),
                                hooks->request->name,
                                NULL};
    wf_command command = {
        .argv = argv, .folder = hooks->project, .output = WF_OUTPUT_LOG, .log = hooks->log};
    wf_process *process;
    uint64_t start = wf_file_size(hooks->log_path);
    WF_TRY(wf_process_run(s, &process, &command));
    return process->status == 0 ? WHEELFIT_OK : explain(s, hooks, start);
}

static int read_answer(wf_scope *s, const cJSON **answer, wf_hooks *hooks)
{
    WF_TRY(wf_json_load(s, answer, answer_path(s, hooks)));
    const char *missing = wf_json_text(*answer, "missing");
    return missing ? fail(s, hooks, wf_failure_of_missing_file(s, missing, hooks->project))
                   : WHEELFIT_OK;
}

/* For the hooks that compile nothing. */
static int ask(wf_scope *s, const cJSON **answer, wf_hooks *hooks, const char *hook)
{
    wf_command command;
    wf_process *process;
    uint64_t start = wf_file_size(hooks->log_path);
    WF_TRY(hook_command(s, &command, hooks, (const char *[]){hook, NULL}));
    WF_TRY(wf_process_run(s, &process, &command));
    WF_TRY(process->status == 0 ? WHEELFIT_OK : explain(s, hooks, start));
    return read_answer(s, answer, hooks);
}

static int supply_from_hook(wf_scope *s, wf_hooks *hooks, const char *hook)
{
    for (int asked = 0; asked < 2; asked++) {
        const cJSON *answer;
        wf_strings requirements = {0};
        WF_TRY(ask(s, &answer, hooks, hook));
        WF_TRY(wf_json_read_texts(s, &requirements, answer, "requires"));
        WF_TRY(wf_build_tools_supply(s, &hooks->tools, &requirements));
        if (!wf_json_get(answer, "ask_again"))
            break;
    }
    return WHEELFIT_OK;
}

int wf_hooks_supply_tools(wf_scope *s, wf_hooks *hooks)
{
    const wf_variant *variant = hooks->request->variant;
    const char *ninja = "ninja";
    if (hooks->request->toolchain->toolkit &&
        wf_build_tools_supply(s, &hooks->tools, &(wf_strings){.items = &ninja, .count = 1}) !=
            WHEELFIT_OK)
        wf_warn(s, "without ninja, torch compiles one unit at a time: %s", wf_error_message(s));
    WF_TRY(supply_from_hook(s, hooks, "declared"));
    /* Asking the package means running its setup.py once more, and that imports torch. */
    if (variant && variant->requires.count)
        return wf_build_tools_supply(s, &hooks->tools, &variant->requires);
    return supply_from_hook(s, hooks, "dynamic");
}

int wf_hooks_describe(wf_scope *s, const char **metadata, wf_hooks *hooks)
{
    const cJSON *answer;
    WF_TRY(ask(s, &answer, hooks, "describe"));
    *metadata = wf_json_text(answer, "metadata");
    return WHEELFIT_OK;
}

int wf_hooks_build(wf_scope *s, const char **wheel, wf_build_summary *summary, wf_hooks *hooks,
                   bool needs_gpu_code)
{
    const wf_build_request *request = hooks->request;
    const char *output = wf_path_join(s, hooks->folder, "wheel");
    const char *alike = wf_format(s, "%s %s %s", request->name, wf_targets_text(s, &request->gpus),
                                  wf_join(s, &request->without, ","));
    wf_stats stats = wf_stats_open(s, request->store, alike, request->variant);
    uint64_t start = wf_file_size(hooks->log_path);
    wf_command command;
    const cJSON *answer;
    WF_TRY(wf_folder_make(s, output));
    WF_TRY(hook_command(s, &command, hooks,
                        (const char *[]){needs_gpu_code ? "build-gpu" : "build", output, NULL}));
    WF_TRY(wf_supervise(s, summary, &command, &request->limits, &stats));
    if (summary->status != 0)
        return explain(s, hooks, start);
    WF_TRY(read_answer(s, &answer, hooks));
    hooks->gpu_units = 0;
    WF_EACH (source, hooks->gpu_sources)
        hooks->gpu_units += wf_stats_find(&stats, wf_path_name(*source))->is_done;
    *wheel = NULL;
    if (!wf_json_get(answer, "lacks_gpu_code"))
        WF_TRY(wf_json_need_text(s, wheel, answer, "wheel"));
    /* Some builds catch the compiler's failure, and make a wheel without the extension. */
    return stats.failed && needs_gpu_code ? explain(s, hooks, start) : WHEELFIT_OK;
}
