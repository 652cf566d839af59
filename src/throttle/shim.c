#include "throttle/shim.h"

#include "base/file.h"
#include "base/process.h"
#include "repair/stand_ins.h"
#include "throttle/channel.h"
#include "throttle/object_cache.h"
#include "throttle/omit.h"
#include "throttle/pruned.h"
#include "throttle/trace.h"
#include "toolchain/diagnostics.h"
#include "toolchain/rewrite.h"

#include <inttypes.h>

static wf_strings without_threads_or_host_compiler(wf_scope *s, const wf_strings *arguments)
{
    wf_strings kept = {0};
    for (const char *const *at = arguments->items; at && *at;) {
        if (wf_take_flag(&at, "-ccbin --compiler-bindir -t --threads"))
            continue;
        const char *const *start = at;
        if (!wf_take_passed_value(&at))
            at++;
        if (!wf_starts_with(*start, "-t") || !wf_made_of(*start + 2, WF_DIGITS))
            wf_strings_add_all(s, &kept, start, (size_t)(at - start));
    }
    return kept;
}

/* An MPI wrapper brings headers and libraries that the command needs, so it stays. */
static const char *host_compiler_for(const wf_invocation *call, const wf_shim_config *config)
{
    for (const char *const *at = call->arguments.items; at && *at;) {
        const char *named = wf_take_flag(&at, "-ccbin --compiler-bindir");
        if (named && wf_starts_with(wf_path_name(named), "mpi"))
            return named;
        at += !named;
    }
    return config->host_compiler;
}

static void report_coverage(wf_scope *s, const wf_narrowed *narrowed, int channel)
{
    WF_EACH (gpu, narrowed->unlisted)
        wf_channel_send(channel, WF_MSG_WARNING, 0,
                        wf_format(s,
                                  "unlisted target: the package names no code for %s in some "
                                  "units, so their nearest older code is compiled for it",
                                  gpu->name));
    WF_EACH (gpu, narrowed->unserved)
        wf_channel_send(channel, WF_MSG_WARNING, 0,
                        wf_format(s, "some units have no code that can run on %s", gpu->name));
}

void wf_unit_adapt(wf_scope *s, wf_invocation *call, const wf_shim_config *config, int channel)
{
    wf_narrowed narrowed = {.arguments = call->arguments};
    if (call->dialect == WF_HIPCC) {
        narrowed = wf_narrow_hipcc(s, &call->arguments, &config->gpus);
    } else if (call->dialect == WF_NVCC) {
        if (config->toolkit)
            narrowed = wf_narrow_nvcc(s, &call->arguments, &config->gpus, config->toolkit);
        narrowed.arguments = without_threads_or_host_compiler(s, &narrowed.arguments);
        WF_ADD(s, &narrowed.arguments, "-ccbin", host_compiler_for(call, config));
    }
    call->arguments = narrowed.arguments;
    if (call->work == WF_LINK)
        return;
    report_coverage(s, &narrowed, channel);
    if (wf_invocation_is_native(call))
        wf_channel_send(channel, WF_MSG_NATIVE, 0, NULL);
    unsigned standard = wf_standard_raise(s, call);
    if (standard)
        wf_channel_send(
            channel, WF_MSG_NOTE, 0,
            wf_format(s, "Raising the build's C++ standard to C++%u, which torch needs", standard));
    WF_EACH (define, config->defines)
        WF_PUSHF(s, &call->arguments, "-D%s", *define);
    WF_EACH (folder, config->includes)
        WF_PUSHF(s, &call->arguments, "%s-idirafter%s",
                 call->dialect == WF_NVCC ? "-Xcompiler=" : "", *folder);
    wf_strings repairs = wf_split(s, wf_getenv(WF_BUILD_REPAIRS_VARIABLE), " ");
    WF_EACH (rule, config->repairs ? wf_rules_named(s, &repairs) : (wf_rules){0})
        wf_stand_in_add_flags(s, &call->arguments, rule, config->repairs);
}

typedef struct {
    const char *compiler;
    const wf_invocation *call;
    int channel;
    wf_unit_delegate *delegate;
    const wf_shim_config *config;
    bool is_pruned;
    wf_message permit;    /* the supervisor's, for this try */
    wf_strings arguments; /* the call's, until a failure calls for others */
    wf_rules repairs;
    const char *draft, *depfile, *headers; /* in a folder beside the output; NULL if opaque */
} unit_run;

static int make_draft_folder(wf_scope *s, unit_run *work)
{
    const char *folder, *output = wf_path_absolute(s, work->call->output);
    WF_TRY(wf_folder_temporary(s, &folder, wf_path_parent(s, output)));
    work->draft = wf_path_join(s, folder, "draft.o");
    work->depfile = wf_path_join(s, folder, "depfile");
    work->headers = wf_path_join(s, folder, "headers");
    return WHEELFIT_OK;
}

static bool has_toolkit(wf_scope *s, const unit_run *work, uint64_t major, uint64_t minor)
{
    const wf_version *own = work->config->toolkit;
    return own && wf_version_compare(own, wf_version_of(s, major, minor)) >= 0;
}

/* Only the toolkit's nvcc gets threads, since a package's own may be of any version. */
static bool can_split(wf_scope *s, const unit_run *work)
{
    static const char *const own_choices[] = {
        "*-split-compile*", "-*lto", "--dlink-time-opt", "*=lto_*", "*,lto_*", "-G", NULL};
    return work->call->dialect == WF_NVCC && has_toolkit(s, work, 12, 8) &&
           !wf_getenv(WF_NO_SHORTCUTS_VARIABLE) &&
           wf_equal(work->compiler, work->config->toolkit_compiler) &&
           !WF_ANY(flag, work->arguments, wf_matches_any(*flag, own_choices));
}

/* ptxas makes the same code on any number of threads. The optimiser may inline differently. */
static const char *split_flag(wf_scope *s, const unit_run *work)
{
    bool is_whole = wf_getenv(WF_SPLIT_WHOLE_VARIABLE) && has_toolkit(s, work, 13, 0);
    return wf_format(s, "%s--split-compile=%" PRIu64,
                     is_whole ? "" : "-Xptxas=", work->permit.number);
}

static wf_command command_for(wf_scope *s, const unit_run *work, const char *temporary)
{
    wf_strings argv = {0};
    wf_command command = {.output = WF_OUTPUT_SEPARATE};
    WF_PUSH(s, &argv, work->compiler);
    wf_strings_extend(s, &argv, work->arguments.items);
    if (work->permit.number > 1)
        WF_PUSH(s, &argv, split_flag(s, work));
    if (work->draft)
        WF_ADD(s, &argv, "-MD", "-MF", work->depfile, "-o", work->draft);
    /* gcc would list a link's target, and so hide that the link has changed. */
    if (work->draft && work->config->has_gcc && work->call->dialect != WF_HIPCC)
        WF_PUSHF(s, &argv, "%s-fno-canonical-system-headers",
                 work->call->dialect == WF_NVCC ? "-Xcompiler=" : "");
    /* clang's depfile covers the host's pass alone, and leaves out what only a GPU's reads. */
    if (work->draft && work->call->dialect == WF_HIPCC)
        WF_ADD(s, &command.environment, "CC_PRINT_HEADERS=1",
               wf_format(s, "CC_PRINT_HEADERS_FILE=%s", work->headers));
    WF_PUSH(s, &command.environment, WF_NESTED_VARIABLE "=1");
    WF_ADD(s, &command.environment, "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
           wf_format(s, "TMPDIR=%s", temporary));
    command.argv = argv.items;
    if (work->is_pruned)
        wf_make_pruning(s, &command, work->config, work->call->dialect);
    return command;
}

/* nvcc and hipcc report the death of a child in their own ways, some of them as success. */
static bool was_killed(wf_scope *s, const unit_run *work, const wf_process *compiler)
{
    if (compiler->status == 0)
        return work->draft && !wf_object_is_complete(s, work->draft);
    return compiler->status == 128 + WF_SIGKILL || compiler->status == 128 + WF_SIGTERM ||
           wf_reports_kill(s, wf_without_colours(s, wf_buffer_text(&compiler->errors)));
}

/* Runs the compiler once. `outcome` is left as it is if the supervisor hangs up. */
static int attempt(wf_scope *s, wf_message_kind *outcome, wf_unit_result *result,
                   const unit_run *work)
{
    WF_SCOPE(scratch, s);
    const char *temporary;
    wf_process *compiler;
    WF_TRY(wf_folder_temporary(scratch, &temporary, NULL));
    wf_command command = command_for(scratch, work, temporary);
    WF_TRY(wf_process_start(scratch, &compiler, &command));
    wf_channel_send(work->channel, WF_MSG_STARTED, (uint64_t)compiler->pid, NULL);
    while (!compiler->ended) {
        WF_TRY(wf_check_cancel(s));
        if (wf_channel_has_news(work->channel))
            return WHEELFIT_OK;
        wf_process_poll(compiler, work->channel);
    }
    if (was_killed(scratch, work, compiler)) {
        /* The compiler's children may have outlived it. */
        wf_os_kill(-compiler->pid, WF_SIGKILL);
        *outcome = WF_MSG_KILLED;
        return WHEELFIT_OK;
    }
    *outcome = compiler->status == 0 ? WF_MSG_DONE : WF_MSG_FAILED;
    result->status = compiler->status;
    wf_append_bytes(s, &result->output, wf_buffer_text(&compiler->output), compiler->output.size);
    wf_append_bytes(s, &result->errors, wf_buffer_text(&compiler->errors), compiler->errors.size);
    return WHEELFIT_OK;
}

/*
 * Whatever went wrong with the pruned text, the whole one decides. So the user sees only the errors
 * of a plain compile, and only those call for a repair.
 */
static int attempt_pruned_first(wf_scope *s, wf_message_kind *outcome, wf_unit_result *result,
                                unit_run *work)
{
    *outcome = WF_MSG_KILLED;
    work->is_pruned = wf_may_prune(s, work->config, work->compiler, work->call);
    WF_TRY(attempt(s, outcome, result, work));
    if (*outcome != WF_MSG_FAILED || !work->is_pruned)
        return WHEELFIT_OK;
    const char *error =
        wf_first_error(s, wf_without_colours(s, wf_buffer_text(&result->errors)), 1);
    *outcome = WF_MSG_KILLED;
    *result = (wf_unit_result){.status = WF_UNIT_ABANDONED};
    work->is_pruned = false;
    WF_TRY(attempt(s, outcome, result, work));
    if (*outcome == WF_MSG_DONE)
        wf_remember_unprunable(s, work->config, work->compiler, work->call, error);
    return WHEELFIT_OK;
}

static const char *errors_of(wf_scope *s, const wf_unit_result *result)
{
    return wf_without_colours(s, wf_buffer_text(&result->errors));
}

static bool retry_with_suffix(wf_scope *s, wf_unit_result *result, unit_run *work)
{
    const wf_target *gpu =
        wf_add_needed_suffix(s, &work->arguments, &work->config->gpus, errors_of(s, result));
    if (!gpu)
        return false;
    wf_channel_send(
        work->channel, WF_MSG_NOTE, 0,
        wf_format(s, "Compiling some units for %sa, whose instructions they use", gpu->name));
    *result = (wf_unit_result){.status = WF_UNIT_ABANDONED};
    return true;
}

/*
 * Only a unit that has failed is repaired, so one that needs nothing is compiled as it would be
 * without us. A configure script's test must be free to fail, and no stand-in is written for C.
 */
static bool retry_with_repairs(wf_scope *s, wf_unit_result *result, unit_run *work)
{
    const char *source = wf_path_name(work->call->source);
    if (!work->config->repairs || wf_starts_with(source, "conftest.") || wf_ends_with(source, ".c"))
        return false;
    wf_rules wanted = wf_rules_shown_by(s, errors_of(s, result));
    WF_KEEP_IF(rule, wanted, rule->mends == WF_MENDS_UNIT && !wf_rules_have(&work->repairs, rule));
    WF_EACH (rule, wanted) {
        WF_PUSH(s, &work->repairs, *rule);
        wf_stand_in_add_flags(s, &work->arguments, rule, work->config->repairs);
        *result = (wf_unit_result){.status = WF_UNIT_ABANDONED};
    }
    return wanted.count;
}

static int report_repairs(wf_scope *s, const unit_run *work, wf_rules repairs)
{
    wf_strings told = wf_split(s, wf_getenv(WF_TOLD_REPAIRS_VARIABLE), " ");
    WF_KEEP_IF(rule, repairs, rule->mends == WF_MENDS_UNIT && !wf_strings_have(&told, rule->name));
    WF_EACH (rule, repairs) {
        wf_channel_send(work->channel, WF_MSG_NOTE, 0, wf_rule_notice(s, rule));
        WF_TRY(wf_trace_repair(s, rule->name));
    }
    return WHEELFIT_OK;
}

static int report_inputs(wf_scope *s, const unit_run *work, const wf_strings *inputs)
{
    WF_TRY(report_repairs(s, work, wf_stand_ins_among(s, inputs, work->config->repairs)));
    return wf_trace_files(s, inputs);
}

static int run_when_allowed(wf_scope *s, wf_unit_result *result, unit_run *work)
{
    wf_message_kind outcome = WF_MSG_KILLED;
    wf_unit_type type = work->call->is_gpu_code ? WF_GPU_UNIT : WF_HOST_UNIT;
    if (can_split(s, work))
        type = WF_THREADED_GPU_UNIT;
    wf_channel_send(work->channel, WF_MSG_ASK, type, wf_path_name(work->call->source));
    while (outcome == WF_MSG_KILLED && wf_channel_receive(work->channel, &work->permit)) {
        if (work->call->work == WF_OBJECT)
            WF_TRY(make_draft_folder(s, work));
        do {
            WF_TRY(attempt_pruned_first(s, &outcome, result, work));
        } while (outcome == WF_MSG_FAILED &&
                 (retry_with_suffix(s, result, work) || retry_with_repairs(s, result, work)));
        /* The caller reports a success, once the object is safe in the cache. */
        if (outcome != WF_MSG_DONE)
            wf_channel_send(work->channel, outcome, 0, wf_first_error(s, errors_of(s, result), 4));
    }
    return WHEELFIT_OK;
}

static wf_strings inputs_of(wf_scope *s, const unit_run *work)
{
    wf_strings inputs = wf_depfile_parse(s, wf_file_peek(s, work->depfile));
    WF_EACH (header, wf_split(s, wf_file_peek(s, work->headers), "\n"))
        wf_strings_add_once(s, &inputs, *header);
    return inputs;
}

static int make_object(wf_scope *s, wf_unit_result *result, unit_run *work)
{
    const wf_shim_config *config = work->config;
    const wf_invocation *call = work->call;
    wf_object_entry entry = wf_object_entry_open(s, config, work->compiler, call);
    wf_strings inputs;
    wf_bytes cached;
    if (wf_object_find(s, &cached, &inputs, &entry)) {
        WF_TRY(wf_depfile_write(s, call, &inputs));
        WF_TRY(report_inputs(s, work, &inputs));
        WF_TRY(wf_file_write(s, call->output, cached, 0666));
        wf_channel_send(work->channel, WF_MSG_CACHED, 0, wf_path_name(call->source));
        result->status = 0;
        return WHEELFIT_OK;
    }

    bool was_delegated;
    WF_TRY(work->delegate(s, &was_delegated, result, call, &config->command));
    if (was_delegated) {
        wf_object_share(s, &entry);
        /* The node that compiled it has put its list of inputs in the cache, if it could. */
        if (wf_object_find(s, &cached, &inputs, &entry))
            return report_inputs(s, work, &inputs);
        return wf_trace_command(s, call);
    }
    WF_TRY(run_when_allowed(s, result, work));
    if (result->status != 0)
        return WHEELFIT_OK;
    inputs = inputs_of(s, work);
    wf_object_keep(s, &entry, work->draft, &inputs);
    WF_TRY(wf_depfile_write(s, call, &inputs));
    WF_TRY(report_inputs(s, work, &inputs));
    WF_TRY(wf_file_move(s, call->output, work->draft));
    wf_channel_send(work->channel, WF_MSG_DONE, 0, NULL);
    return WHEELFIT_OK;
}

int wf_unit_compile(wf_scope *s, wf_unit_result *result, const char *compiler,
                    const wf_invocation *call, const wf_shim_config *config, int channel,
                    wf_unit_delegate *delegate)
{
    unit_run work = {compiler, call, channel, delegate, config, .arguments = call->arguments};
    *result = (wf_unit_result){.status = WF_UNIT_ABANDONED};
    if (call->work == WF_OBJECT)
        return make_object(s, result, &work);
    WF_TRY(run_when_allowed(s, result, &work));
    if (result->status != 0)
        return WHEELFIT_OK;
    WF_TRY(report_repairs(s, &work, work.repairs));
    wf_channel_send(channel, WF_MSG_DONE, 0, NULL);
    return WHEELFIT_OK;
}

uint64_t wf_unit_announce(wf_scope *s, int channel, const char *source)
{
    wf_message answer;
    if (wf_unit_is_omitted(s, source))
        return 0;
    wf_channel_send(channel, WF_MSG_EXPECT, !wf_getenv(WF_ANNOUNCED_VARIABLE),
                    wf_path_name(source));
    return wf_channel_receive(channel, &answer) ? answer.number : 0;
}
