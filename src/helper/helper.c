#include "helper/helper.h"

#include "base/file.h"
#include "host/probe.h"
#include "os/system.h"
#include "slurm/dispatch.h"
#include "throttle/channel.h"
#include "throttle/omit.h"
#include "throttle/pruned.h"
#include "throttle/shim.h"
#include "throttle/trace.h"
#include "toolchain/nvcc_line.h"

#include <inttypes.h>
#include <stdio.h>

/* A parsed command has these variables' flags among its arguments already. */
static int exec_expanded(wf_scope *s, const char *program, const wf_strings *arguments)
{
    wf_os_set_variable("NVCC_PREPEND_FLAGS", NULL);
    wf_os_set_variable("NVCC_APPEND_FLAGS", NULL);
    return wf_helper_exec(s, program, arguments->items);
}

/* nvcc refuses a dropped target even where it only lists a source's headers. */
static int query_nvcc(wf_scope *s, const char *program, const wf_invocation *call,
                      const char *config_path)
{
    wf_shim_config config;
    wf_strings arguments = call->arguments;
    WF_TRY(wf_shim_config_load(s, &config, config_path));
    if (config.gpus.count && config.toolkit && wf_equal(program, config.toolkit_compiler))
        arguments = wf_nvcc_replace_dropped(s, &arguments, config.toolkit);
    return exec_expanded(s, program, &arguments);
}

static void pass_on_warning(const wheelfit_event *event, void *channel)
{
    if (event->kind == WHEELFIT_EVENT_WARNING)
        wf_channel_send(*(int *)channel, WF_MSG_WARNING, 0, event->message);
}

static int compile(wf_scope *s, int *status, const char *program, wf_invocation *call,
                   const wf_shim_config *config, int channel)
{
    if (call->work == WF_OBJECT && wf_unit_is_omitted(s, call->source))
        return wf_omit_unit(s, call, config->host_compiler);
    if (call->work == WF_LINK && call->dialect == WF_HOST_COMPILER)
        return wf_link_with_stubs(s, status, program, call, config->host_compiler);
    wf_unit_adapt(s, call, config, channel);
    if (call->work == WF_LINK)
        return exec_expanded(s, program, &call->arguments);
    wf_unit_result result;
    wf_scope_caller(s)->user = WF_CLONE(s, int, &channel);
    wf_scope_caller(s)->on_event = pass_on_warning;
    WF_TRY(wf_unit_compile(s, &result, program, call, config, channel, wf_slurm_delegate));
    wf_write_all(WF_STDOUT, wf_buffer_text(&result.output), result.output.size);
    wf_write_all(WF_STDERR, wf_buffer_text(&result.errors), result.errors.size);
    *status = result.status;
    return WHEELFIT_OK;
}

/* A compiler that is a wrapper, such as ccache's g++, would find its shim again, without end. */
static void hide_shims(wf_scope *s, const char *config_path)
{
    const char *shims = wf_format(s, "%s/bin:", wf_path_parent(s, config_path));
    if (wf_getenv("PATH"))
        wf_os_set_variable("PATH", wf_replace(s, wf_getenv("PATH"), shims, ""));
}

/* Announces units for parallel_compile.py, and prints each one's expected milliseconds. */
static int announce(wf_scope *s, const char *const *sources)
{
    int channel = wf_channel_connect(s, WF_SUPERVISOR_VARIABLE);
    wf_channel_send(channel, WF_MSG_GOING_ON, 0, NULL);
    for (; *sources; sources++)
        printf("%" PRIu64 "\n", wf_unit_announce(s, channel, *sources));
    return WHEELFIT_OK;
}

static wf_dialect dialect_of(const char *kind)
{
    if (wf_equal(kind, "nvcc"))
        return WF_NVCC;
    return wf_equal(kind, "hipcc") ? WF_HIPCC : WF_HOST_COMPILER;
}

/* `shim` has the shim's own arguments, which another node needs in order to repeat it. */
static int connect_shim(wf_scope *s, int *channel, wf_shim_config *config, const char *const *shim)
{
    WF_TRY(wf_shim_config_load(s, config, shim[0]));
    WF_ADD(s, &config->command, config->helper, WF_SHIM_COMMAND);
    wf_strings_extend(s, &config->command, shim);
    if ((*channel = wf_channel_connect(s, WF_SUPERVISOR_VARIABLE)) < 0)
        return wf_fail(s, WF_UNIT_ABANDONED, "the wheelfit that throttles this build has gone");
    return WHEELFIT_OK;
}

static int ninja_shim(wf_scope *s, const char *const *shim)
{
    wf_shim_config config;
    wf_strings adapted = {0};
    int channel;
    WF_TRY(connect_shim(s, &channel, &config, shim));
    WF_TRY(wf_ninja_adapt(s, &adapted, shim + 3, &config, shim[0], channel));
    return wf_helper_exec(s, shim[2], adapted.items);
}

static int compiler_shim(wf_scope *s, int *status, const char *const *shim)
{
    const char *config_path = shim[0], *program = shim[2], *const *arguments = shim + 3;
    wf_dialect dialect = dialect_of(shim[1]);
    wf_invocation call = wf_invocation_parse(s, dialect, arguments);
    /* A traced build is wheelfit's own, and builder/relocate.c corrects its paths afterwards. */
    if (call.work == WF_LINK && !wf_getenv(WF_TRACE_VARIABLE)) {
        wf_strings direct = {0};
        wf_strings_extend(s, &direct, arguments);
        WF_TRY(wf_overlay_bypass(s, &direct, config_path));
        arguments = direct.items ? direct.items : arguments;
        call = wf_invocation_parse(s, dialect, arguments);
    }
    if (call.work == WF_LINK || call.work == WF_OPAQUE)
        WF_TRY(wf_trace_command(s, &call));
    bool is_plain_link = call.work == WF_LINK && dialect == WF_HOST_COMPILER && !wf_has_omissions();
    if (call.work == WF_QUERY && dialect == WF_NVCC)
        return query_nvcc(s, program, &call, config_path);
    if (call.work == WF_QUERY || is_plain_link)
        return wf_helper_exec(s, program, arguments);
    wf_shim_config config;
    int channel;
    WF_TRY(connect_shim(s, &channel, &config, shim));
    return compile(s, status, program, &call, &config, channel);
}

/* Runs in place of nvcc, hipcc, the host compiler or ninja: CONFIG KIND PROGRAM ARGUMENT... */
static int shim_main(wf_scope *s, int *status, const char *const *shim)
{
    if (!shim[0] || !shim[1] || !shim[2])
        return wf_fail(s, WHEELFIT_USAGE, "this command is for wheelfit's own scripts");
    bool is_ninja = wf_equal(shim[1], "ninja");
    if (!is_ninja)
        hide_shims(s, shim[0]);
    bool is_done = false;
    if (wf_equal(shim[1], WF_PRUNING_KIND))
        WF_TRY(wf_run_pruning(s, &is_done, status, shim[2], shim + 3));
    if (is_done)
        return WHEELFIT_OK;
    /* CMake remembers our scripts, and may run them long after the build that made them. */
    if (!wf_getenv(WF_SUPERVISOR_VARIABLE) || wf_getenv(WF_NESTED_VARIABLE))
        return wf_helper_exec(s, shim[2], shim + 3);
    if (wf_equal(shim[1], "announce"))
        return announce(s, shim + 3);
    return is_ninja ? ninja_shim(s, shim) : compiler_shim(s, status, shim);
}

typedef int helper_main(wf_scope *s, int *status, const char *const *arguments);

static wf_caller caller;

static int run(wf_scope *s, helper_main *entry, const char *const *arguments)
{
    if (setjmp(caller.exhausted))
        return WHEELFIT_RESOURCES;
    int status = 0, failure = entry(s, &status, arguments);
    if (failure != WHEELFIT_OK)
        fprintf(stderr, "wheelfit: error: %s\n",
                wf_error_format((char[WF_ERROR_TEXT_SIZE]){0}, &caller.error));
    return failure != WHEELFIT_OK ? failure : status;
}

void wf_helper_dispatch(char **argv)
{
    static const struct {
        const char *name;
        helper_main *entry;
    } helpers[] = {{WF_DRIVER_COMMAND, wf_driver_main},
                   {WF_SHIM_COMMAND, shim_main},
                   {WF_WORKER_COMMAND, wf_worker_main},
                   {WF_RUNNER_COMMAND, wf_runner_main}};
    helper_main *entry = NULL;
    size_t skipped = 0;
    if (wf_is_started_as_uv(argv))
        entry = wf_uv_main;
    else if (wf_is_started_by_pip(argv))
        entry = wf_pip_main;
    for (size_t i = 0; !entry && i < WF_COUNT(helpers); i++)
        if (wf_equal(argv[1], helpers[i].name)) {
            entry = helpers[i].entry;
            skipped = 2;
        }
    if (!entry)
        return;
    wf_scope *s = wf_scope_root(&caller);
    int status = s ? run(s, entry, (const char *const *)argv + skipped) : WHEELFIT_RESOURCES;
    wf_scope_close(s);
    fflush(NULL);
    /* The driver's exit handlers take a tenth of a second, or hang. */
    _Exit(status);
}
