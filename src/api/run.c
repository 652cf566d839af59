/* `run`: a command whose pip and uv hand their work to us, by way of installer/run_hooks.h. */
#include "api/context.h"
#include "base/file.h"
#include "installer/run_hooks.h"
#include "net/url.h"
#include "os/system.h"

static wf_strings anchored(wf_scope *s, const wf_strings *locations)
{
    return WF_TEXTS(s, each, *locations, wf_exists(*each) ? wf_path_absolute(s, *each) : *each);
}

/* A script may change its folder, and each of its installers names its own Python. */
static wf_options options_for_installs(wf_scope *s, wf_options options)
{
    const char **paths[] = {&options.cache_dir,    &options.build_dir, &options.toolkit,
                            &options.host,         &options.cert,      &options.client_cert,
                            &options.shared_cache, &options.sign_key};
    for (size_t i = 0; i < WF_COUNT(paths); i++)
        if (*paths[i] && !wf_is_url(*paths[i]))
            *paths[i] = wf_path_absolute(s, *paths[i]);
    options.index = anchored(s, &options.index);
    options.for_model = anchored(s, &options.for_model);
    options.key = anchored(s, &options.key);
    options.find_links = anchored(s, &options.find_links);
    options.python = NULL;
    options.brief = false;
    return options;
}

static int run(wf_scope *s, const wf_call *call)
{
    wf_job *job;
    wf_command command = {.argv = call->arguments.items, .is_foreground = true, .is_relayed = true};
    wf_process *process;
    const char *folder;
    if (!call->arguments.count)
        return wf_fail(s, WHEELFIT_USAGE,
                       "name a command, as in `wheelfit run -- pip install flash-attn`");
    WF_TRY(wf_job_probe(s, &job, call, (wf_probe_settings){.python_is_optional = true}));
    wf_options options = options_for_installs(s, job->options);
    wf_hook_settings settings = {.program = job->helper,
                                 .python = job->host.python.executable,
                                 .cache = wf_store_path(s, &job->store, "hooks", ""),
                                 .install_flags = wf_options_flags(s, &options, "install"),
                                 .throttle_flags = wf_options_flags(s, &options, "throttle")};
    WF_TRY(wf_run_hooks_write(s, &folder, &command.environment, &settings));
    uint64_t started = wf_os_time();
    WF_TRY(wf_process_run(s, &process, &command));
    wf_run_audit(s, &job->host.python, folder, started);
    wf_json_add_count(call->document, "status", (uint64_t)process->status);
    if (process->signal)
        wf_json_add_count(call->document, "signal", (uint64_t)process->signal);
    return WHEELFIT_OK;
}

int wheelfit_run(wheelfit *wf, const char *const *command)
{
    return wf_operate(wf, "run", run, command);
}
