#include "builder/hooks.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/module.h"
#include "base/path.h"
#include "base/units.h"
#include "toolchain/diagnostics.h"
#include "toolchain/overlay.h"

static const char *answer_path(wf_scope *s, const wf_hooks *hooks)
{
    return wf_path_join(s, hooks->folder, "answer.json");
}

/* uv installs no bytecode, and without it each import of torch takes twice as long. A build must
 * write none into the environment, so it goes to the cache. */
static const char *bytecode_variable(wf_scope *s, const wf_host *host, const wf_store *store)
{
    if (!host->torch.folder || wf_exists(wf_path_join(s, host->torch.folder, "__pycache__")) ||
        wf_getenv("PYTHONDONTWRITEBYTECODE"))
        return "PYTHONDONTWRITEBYTECODE=1";
    const char *folder = wf_store_path(s, store, "bytecode", wf_key_of(s, host->torch.folder));
    wf_store_touch(folder);
    return wf_format(s, "PYTHONPYCACHEPREFIX=%s", folder);
}

/* Later variables win. The user's search paths are skipped, since they are merged already. */
static void add_variables(wf_scope *s, wf_strings *environment, const wf_hooks *hooks)
{
    static const char *const merged[] = {"CMAKE_PREFIX_PATH", "LIBRARY_PATH", NULL};
    WF_EACH (change, hooks->request->variables)
        if (!wf_matches_any(wf_copy_until(s, *change, "="), merged))
            WF_PUSH(s, environment, *change);
    wf_strings_extend(s, environment, hooks->switches.items);
    WF_EACH (setting, hooks->settings)
        WF_PUSH(s, environment, wf_replace(s, *setting, "{build_dir}", hooks->folder));
}

static int add_toolchain_variables(wf_scope *s, wf_strings *environment, const wf_hooks *hooks)
{
    const wf_build_request *request = hooks->request;
    wf_overlay_settings overlay = {
        .helper = request->helper,
        .toolchain = request->toolchain,
        .gpus = request->gpus,
        .are_visible = wf_equal(wf_hooks_host(hooks)->gpu_source, WF_VISIBLE_GPUS),
        .is_copy = !request->is_editable,
        .splits_whole = request->variant && request->variant->splits_whole,
        .repairs = wf_build_repairs(request),
        .no_shortcuts = request->no_shortcuts,
        .shared = request->shared,
        .defines = hooks->defines,
        .tool_folders = wf_build_tools_path(s, &hooks->tools),
        .library_path = wf_variable_after(&request->variables, "LIBRARY_PATH")};
    WF_TRY(wf_trace_start(s, environment, &overlay.python_folders, hooks));
    wf_strings_extend(s, &overlay.python_folders, hooks->tools.folders.items);
    if (overlay.library_path)
        WF_PUSHF(s, environment, "LIBRARY_PATH=%s", overlay.library_path);
    if (request->toolchain)
        return wf_overlay_make(s, environment, request->store, &overlay);

    WF_ADD(s, environment, wf_search_ahead_of(s, "PATH", overlay.tool_folders),
           wf_search_ahead_of(s, "PYTHONPATH", overlay.python_folders));
    return WHEELFIT_OK;
}

static void add_isolating_variables(wf_scope *s, wf_strings *environment, const wf_hooks *hooks)
{
    const wf_build_request *request = hooks->request;
    const wf_host *host = wf_hooks_host(hooks);
    /* Some builds run pip, which must not reach the user's environment. */
    WF_ADD(s, environment, bytecode_variable(s, host, request->store), "PYTHONUNBUFFERED=1",
           wf_format(s, "PIP_TARGET=%s/pip", hooks->folder),
           wf_format(s, "TMPDIR=%s/tmp", hooks->folder), "LANGUAGE=C");
    /* git must not take a repository around the cache, such as a home's, for the source's. */
    WF_PUSH(s, environment,
            wf_search_ahead_of(s, "GIT_CEILING_DIRECTORIES", wf_split(s, hooks->folder, "")));
    /* This lets CMake's find_package(Torch) find torch wherever it is installed. */
    wf_strings prefixes =
        wf_split(s, wf_variable_after(&request->variables, "CMAKE_PREFIX_PATH"), ":");
    WF_ADD(s, &prefixes, host->torch.folder);
    WF_PUSHF(s, environment, "CMAKE_PREFIX_PATH=%s", wf_join(s, &prefixes, ":"));
}

static int hook_command(wf_scope *s, wf_command *command, const wf_hooks *hooks,
                        const char *const *arguments)
{
    const wf_build_request *request = hooks->request;
    wf_strings argv =
        wf_module_command(s, wf_hooks_host(hooks)->python.executable, NULL, "build_hooks");
    wf_json settings = wf_json_new(s);
    wf_json_add_paths(settings, "settings", &request->settings);
    WF_ADD(s, &argv, arguments[0], answer_path(s, hooks),
           request->is_editable ? "editable" : "wheel", wf_json_print_line(settings));
    wf_strings_extend(s, &argv, arguments + 1);

    *command = (wf_command){
        .argv = argv.items, .folder = hooks->project, .output = WF_OUTPUT_LOG, .log = hooks->log};
    WF_TRY(add_toolchain_variables(s, &command->environment, hooks));
    add_isolating_variables(s, &command->environment, hooks);
    add_variables(s, &command->environment, hooks);
    return wf_build_repairs_apply(s, &command->environment, hooks);
}

static int fail(wf_scope *s, wf_hooks *hooks, wf_failure failure)
{
    hooks->failure = failure;
    if (failure.status == WHEELFIT_MISFIT)
        wf_set_error(s, "%s%s", failure.cause,
                     *failure.excerpt ? wf_format(s, " (see %s)", hooks->log_path) : "");
    else
        wf_set_error(s, "%s%s%s\n%s\nThe full log is %s", hooks->request->name,
                     failure.cause ? ": " : " did not compile:", failure.cause ? failure.cause : "",
                     failure.excerpt, hooks->log_path);
    return failure.hint ? wf_hint(s, failure.status, "%s", failure.hint) : failure.status;
}

/* The log holds every hook and every try; this one's part begins at `start`. */
static int explain(wf_scope *s, wf_hooks *hooks, uint64_t start)
{
    wf_bytes log = {"", 0};
    wf_file_read(s, &log, hooks->log_path, WF_GIB);
    const wf_source *source = hooks->request->source;
    const char *part = wf_without_colours(s, log.data + WF_MIN(start, log.size));
    wf_failure failure = wf_failure_read(s, part, hooks->project, wf_hooks_host(hooks));
    /* Errors must name the user's own folder, since our copy is gone when they are read. */
    if (source->kind == WF_FOLDER) {
        failure.excerpt = wf_replace(s, failure.excerpt, hooks->project, source->path);
        if (!failure.cause)
            failure.hint = "fix that error and run the command again";
    }
    wf_build_repairs_for_log(s, &failure, hooks, part);
    return fail(s, hooks, failure);
}

static int read_answer(wf_scope *s, const cJSON **answer, wf_hooks *hooks)
{
    WF_TRY(wf_json_load(s, answer, answer_path(s, hooks)));
    const char *missing = wf_json_text(*answer, "missing");
    if (missing)
        return fail(s, hooks, wf_failure_of_missing_file(s, missing, hooks->project));
    return WHEELFIT_OK;
}

/* Runs a hook that compiles nothing, and so needs no supervisor. */
static int ask(wf_scope *s, const cJSON **answer, wf_hooks *hooks, const char *hook)
{
    wf_command command;
    wf_process *process;
    uint64_t start = wf_file_size(hooks->log_path);
    WF_TRY(hook_command(s, &command, hooks, (const char *[]){hook, NULL}));
    WF_TRY(wf_process_run(s, &process, &command));
    if (process->status != 0)
        return explain(s, hooks, start);
    return read_answer(s, answer, hooks);
}

static int supply_from_hook(wf_scope *s, wf_hooks *hooks, const char *hook)
{
    const cJSON *answer = NULL;
    wf_strings requirements = {0};
    WF_TRY(ask(s, &answer, hooks, hook));
    WF_TRY(wf_json_read_texts(s, &requirements, answer, "requires"));
    return wf_build_tools_supply(s, &hooks->tools, &requirements);
}

int wf_hooks_supply_tools(wf_scope *s, wf_hooks *hooks)
{
    const wf_variant *variant = hooks->request->variant;
    const char *ninja = "ninja";
    if (hooks->request->toolchain && hooks->request->toolchain->toolkit &&
        wf_build_tools_supply(s, &hooks->tools, WF_ONLY(wf_strings, ninja)) != WHEELFIT_OK)
        wf_warn(s, "without ninja, torch compiles one unit at a time: %s", wf_error_message(s));
    WF_TRY(wf_build_tools_supply(s, &hooks->tools, &hooks->request->tools));
    WF_TRY(supply_from_hook(s, hooks, "declared"));
    /* Asking the package means running its setup.py once more, and that imports torch. */
    if (variant && variant->requires.count)
        return wf_build_tools_supply(s, &hooks->tools, &variant->requires);
    return supply_from_hook(s, hooks, "dynamic");
}

int wf_hooks_describe(wf_scope *s, const char **metadata, wf_hooks *hooks)
{
    const cJSON *answer = NULL;
    WF_TRY(ask(s, &answer, hooks, "describe"));
    *metadata = wf_json_text(answer, "metadata");
    return WHEELFIT_OK;
}

static int build_command(wf_scope *s, wf_command *command, const wf_hooks *hooks)
{
    const char *output = wf_path_join(s, hooks->folder, "wheel");
    WF_TRY(wf_folder_make(s, output));
    return hook_command(
        s, command, hooks,
        (const char *[]){hooks->needs_gpu_code ? "build-gpu" : "build", output, NULL});
}

/* Builds with the same key share the measured times and memory peaks of their units. */
static const char *statistics_key(wf_scope *s, const wf_build_request *request)
{
    return wf_format(s, "%s %s %s", request->name, wf_targets_text(s, &request->gpus),
                     wf_join(s, &request->without, ","));
}

static void note_units(wf_hooks *hooks, wf_stats *stats)
{
    hooks->gpu_units = 0;
    hooks->is_native = stats->is_native;
    WF_EACH (source, hooks->gpu_sources)
        hooks->gpu_units += wf_stats_find(stats, wf_path_name(*source))->is_done;
}

/* `failed_units` counts failed compiles even if the build ignored them and succeeded. */
static int build_alone(wf_scope *s, size_t *failed_units, wf_hooks *hooks)
{
    const wf_build_request *request = hooks->request;
    wf_command command;
    wf_process *process;
    WF_TRY(build_command(s, &command, hooks));
    if (!request->toolchain) {
        WF_TRY(wf_process_run(s, &process, &command));
        hooks->summary = (wf_build_summary){.status = process->status};
        return WHEELFIT_OK;
    }
    wf_stats stats = wf_stats_open(s, request->store, statistics_key(s, request), request->variant);
    WF_TRY(wf_supervise(s, &hooks->summary, &command, &request->limits, &stats));
    note_units(hooks, &stats);
    *failed_units = stats.failed;
    return WHEELFIT_OK;
}

int wf_hooks_build(wf_scope *s, const char **wheel, wf_hooks *hooks)
{
    uint64_t start = wf_file_size(hooks->log_path);
    size_t failed_units = 0;
    const cJSON *answer;
    if (!hooks->has_built)
        WF_TRY(build_alone(s, &failed_units, hooks));
    hooks->has_built = false;
    if (hooks->summary.status != 0)
        return explain(s, hooks, start);
    WF_TRY(read_answer(s, &answer, hooks));
    *wheel = NULL;
    if (!wf_json_get(answer, "lacks_gpu_code"))
        WF_TRY(wf_json_need_text(s, wheel, answer, "wheel"));
    /* Some builds catch the compiler's failure, and make a wheel without the extension. */
    return failed_units && hooks->needs_gpu_code ? explain(s, hooks, start) : WHEELFIT_OK;
}

/* Returns a line of shell that runs the command in the background. */
static const char *in_background(wf_scope *s, const wf_command *command, const wf_hooks *hooks)
{
    wf_strings steps = {0}, words = {0};
    WF_PUSHF(s, &steps, "cd %s", wf_shell_quote(s, command->folder));
    WF_EACH (change, command->environment)
        WF_PUSHF(s, &steps, "%s %s", strchr(*change, '=') ? "export" : "unset",
                 wf_shell_quote(s, *change));
    for (const char *const *word = command->argv; *word; word++)
        WF_PUSH(s, &words, wf_shell_quote(s, *word));
    return wf_format(s, "(%s && exec %s) >>%s 2>&1 &\n", wf_join(s, &steps, " && "),
                     wf_join(s, &words, " "), wf_shell_quote(s, hooks->log_path));
}

int wf_hooks_build_together(wf_scope *s, const wf_hooks_list *all)
{
    const wf_hooks *first = all->items[0];
    const wf_variant *largest = NULL;
    wf_strings script = {0}, subjects = {0};
    WF_EACH (hooks, *all) {
        const wf_variant *variant = (*hooks)->request->variant;
        wf_command command;
        WF_TRY(build_command(s, &command, *hooks));
        wf_remove(answer_path(s, *hooks));
        WF_PUSH(s, &script, in_background(s, &command, *hooks));
        WF_PUSH(s, &subjects, statistics_key(s, (*hooks)->request));
        if (variant && (!largest || variant->unit_memory > largest->unit_memory))
            largest = variant;
    }
    const char *path = wf_path_join(s, first->folder, "together.sh");
    WF_TRY(wf_file_write_text(s, path, wf_format(s, "%swait\n", wf_join(s, &script, ""))));
    wf_stats stats = wf_stats_open(s, first->request->store, wf_join(s, &subjects, "\n"), largest);
    stats.is_joint = true;
    wf_build_summary summary;
    wf_command shell = {.argv = (const char *[]){"/bin/sh", path, NULL},
                        .output = WF_OUTPUT_LOG,
                        .log = first->log};
    WF_TRY(wf_supervise(s, &summary, &shell, &first->request->limits, &stats));
    WF_EACH (item, *all) {
        wf_hooks *hooks = *item;
        wf_bytes log = {"", 0};
        /* One unit's failure stops every build's units, and a build may hide that. */
        hooks->has_built = !stats.failed && wf_is_file(answer_path(s, hooks));
        hooks->summary = summary;
        note_units(hooks, &stats);
        hooks->is_to_blame =
            !hooks->has_built && wf_file_read(s, &log, hooks->log_path, WF_GIB) == WHEELFIT_OK &&
            wf_blames_source(wf_first_error(s, wf_without_colours(s, log.data), 1));
    }
    return WHEELFIT_OK;
}
