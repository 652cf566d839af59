#include "api/context.h"
#include "execute/job.h"
#include "host/profile.h"

static int check_tests(wf_scope *s, const wf_host *host)
{
    if (!host->gpus.count || !host->gpus.items[0].test)
        return wf_fail(s, WHEELFIT_MISFIT, "there is no GPU to test%s%s",
                       host->driver.message ? ": " : "",
                       host->driver.message ? host->driver.message : "");
    WF_EACH (gpu, host->gpus)
        if (!wf_equal(gpu->test, "passed"))
            return wf_fail(s, WHEELFIT_MISFIT, "the test kernel failed on %s: %s", gpu->name,
                           gpu->test);
    return WHEELFIT_OK;
}

static int probe(wf_scope *s, const wf_call *call)
{
    const wf_options *options = call->options;
    if (options->test && (options->gpu || options->host))
        return wf_fail(s, WHEELFIT_USAGE,
                       "--test tries this machine's GPUs, so it excludes --gpu and --host");
    wf_job *job;
    WF_TRY(wf_job_probe(s, &job, call,
                        (wf_probe_settings){.driver.test = options->test, .find_toolkits = true}));
    wf_profile_write(call->document, &job->host);
    return options->test ? check_tests(s, &job->host) : WHEELFIT_OK;
}

int wheelfit_probe(wheelfit *wf)
{
    return wf_operate(wf, "probe", probe, NULL);
}
