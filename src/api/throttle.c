#include "api/context.h"
#include "artifact/compilers.h"
#include "base/path.h"
#include "builder/source.h"
#include "builder/tools.h"
#include "fit/judge.h"
#include "store/store.h"
#include "toolchain/overlay.h"

/*
 * _wheelfit/run_load.py sets these for a build of torch's `load`. The build needs a "compiler" for
 * the host alone, a "toolkit" for targets that it names itself, or a toolkit and a "gpu" too.
 */
#define LOAD_FOLDER "_WHEELFIT_LOAD_FOLDER"
#define LOAD_NEEDS "_WHEELFIT_LOAD_NEEDS"

/* The command may have nothing to do with torch, or with a GPU, so no toolkit is no refusal. */
static int obtain_toolchain(wf_scope *s, wf_toolchain *toolchain, const wf_job *job,
                            const wf_targets *gpus)
{
    wf_verdict verdict = {.allowed = 1u << WF_CODE_TOOLKIT};
    wf_toolkits toolkits = wf_judge_toolkits(s, &verdict, &job->host, NULL, gpus);
    wf_toolkit_supply supply = {0};
    wf_code cause;
    if (verdict.overruled || !toolkits.count) {
        if (wf_toolkit_supply_plan(s, &supply, job, NULL, gpus) != WHEELFIT_OK)
            wf_warn(s, "%s", wf_error_message(s));
        else if (supply.hint)
            wf_note(s, "%s", supply.hint);
    }
    int status = supply.version ? wf_toolchain_obtain(s, toolchain, &cause, &supply, job, &toolkits,
                                                      NULL, gpus)
                                : WHEELFIT_OK;
    WF_TRY(wf_check_cancel(s));
    if (status != WHEELFIT_OK)
        wf_warn(s, "going on without that toolkit: %s", wf_error_message(s));
    if (status == WHEELFIT_OK && supply.version)
        return WHEELFIT_OK;
    if (verdict.overruled)
        wf_warn(s, "no toolkit suits both torch and the GPU; using %s", toolkits.items[0].path);
    return wf_toolchain_obtain(s, toolchain, &cause, &(wf_toolkit_supply){0}, job, &toolkits, NULL,
                               gpus);
}

/* Such a build cannot go on without what it needs, and ninja is among that. */
static int equip_load(wf_scope *s, wf_toolchain *toolchain, wf_strings *tool_folders,
                      const wf_job *job, const wf_targets *gpus)
{
    const char *needs = wf_getenv(LOAD_NEEDS), *ninja = "ninja";
    if (wf_equal(needs, "gpu") && !gpus->count) {
        wf_set_error(s, "no GPU is visible or named, so there is nothing to compile for");
        wf_set_problem(s, wf_code_name(WF_CODE_NO_GPU_TARGET));
        return wf_hint(s, WHEELFIT_MISFIT, "name one, as in `wheelfit run --gpu sm_90 -- ...`");
    }
    if (wf_equal(needs, "compiler")) {
        wf_code cause;
        WF_TRY(wf_toolchain_choose(s, toolchain, &cause, &job->host, &(wf_toolkits){0}, gpus,
                                   &job->store));
    } else {
        WF_TRY(obtain_toolchain(s, toolchain, job, gpus));
        if (!toolchain->toolkit) {
            wf_set_error(s, "it has GPU sources, and no toolkit is installed or can be fetched");
            wf_set_problem(s, wf_code_name(WF_CODE_TOOLKIT));
            return wf_hint(s, WHEELFIT_MISFIT, "install one, and name it with --toolkit");
        }
    }
    /* The ninja that torch would run must be able to read the log. */
    if (wf_path_find_program(s, ninja))
        return WHEELFIT_OK;
    wf_build_tools tools = {.pip = &job->pip, .store = &job->store};
    WF_TRY(wf_build_tools_supply(s, &tools, WF_ONLY(wf_strings, ninja)));
    *tool_folders = wf_build_tools_path(s, &tools);
    return WHEELFIT_OK;
}

/* Sets the variables that _wheelfit/run_load_ninja.py reads. */
static void describe_load(wf_scope *s, wf_strings *environment, const wf_job *job,
                          const wf_toolchain *toolchain, const wf_targets *gpus)
{
    WF_PUSHF(s, environment, "_WHEELFIT_CACHE_ROOT=%s",
             wf_store_by_plain_path(s, &job->store).root);
    if (toolchain->toolkit)
        WF_ADD(s, environment, wf_format(s, "_WHEELFIT_TOOLKIT_HOME=%s", toolchain->toolkit->path),
               wf_format(s, "_WHEELFIT_BUILT_FOR=%s", wf_gpus_for_torch(s, gpus)));
}

static int throttle(wf_scope *s, const wf_call *call)
{
    if (!call->arguments.count)
        return wf_fail(s, WHEELFIT_USAGE, "name a command, as in `wheelfit throttle -- make -j`");
    wf_job *job;
    WF_TRY(wf_job_open(s, &job, call,
                       (wf_probe_settings){.find_toolkits = true, .python_is_optional = true}));
    wf_targets gpus = {0};
    WF_EACH (gpu, job->host.gpus)
        wf_targets_add(s, &gpus, gpu->target);
    wf_toolchain toolchain;
    wf_strings tool_folders = {0};
    const char *load_folder = wf_getenv(LOAD_FOLDER);
    WF_TRY(load_folder ? equip_load(s, &toolchain, &tool_folders, job, &gpus)
                       : obtain_toolchain(s, &toolchain, job, &gpus));
    if (toolchain.toolkit && gpus.count)
        wf_note(s, "The target is %s, from %s", wf_gpus_text(s, &gpus), job->host.gpu_source);
    else if (toolchain.toolkit)
        wf_note(s, "No GPU is visible or named, so the build compiles for its own list of GPUs; "
                   "see --gpu");

    /* The command is looked up on the new PATH, so it may itself be a compiler or ninja. */
    wf_command command = {.argv = call->arguments.items, .is_relayed = true};
    wf_overlay_settings overlay = {.helper = job->helper,
                                   .toolchain = &toolchain,
                                   .gpus = gpus,
                                   .shared = job->shared,
                                   .repairs = !job->options.no_repair,
                                   .no_shortcuts = job->options.no_shortcuts,
                                   .tool_folders = tool_folders,
                                   .are_visible = wf_equal(job->host.gpu_source, WF_VISIBLE_GPUS)};
    WF_TRY(wf_overlay_make(s, &command.environment, &job->store, &overlay));
    if (load_folder)
        describe_load(s, &command.environment, job, &toolchain, &gpus);

    const char *folder = wf_path_absolute(s, load_folder ? load_folder : ".");
    wf_build_dir_inspect(s, folder);
    wf_stats stats = wf_stats_open(s, &job->store,
                                   wf_format(s, "%s %s", folder, wf_targets_text(s, &gpus)), NULL);
    wf_build_summary summary;
    wf_limits limits = wf_job_limits(s, job, &toolchain);
    if (limits.cluster)
        WF_PUSH(s, &limits.cluster->folders, folder);
    int status = wf_supervise(s, &summary, &command, &limits, &stats);
    if (status == WHEELFIT_OK)
        wf_json_add_count(call->document, "status", (uint64_t)summary.status);
    if (status == WHEELFIT_OK && summary.status && stats.failed_unit) {
        wf_json unit = wf_json_add_object(call->document, "failed_unit");
        wf_json_add_text(unit, "name", stats.failed_unit);
        wf_json_add_text(unit, "error", stats.failure);
    }
    wf_build_summary_write(wf_json_add_object(call->document, "compile"), &summary);
    return status;
}

int wheelfit_throttle(wheelfit *wf, const char *const *command)
{
    return wf_operate(wf, "throttle", throttle, command);
}
