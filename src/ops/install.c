#include "ops/commit.h"
#include "ops/request.h"

static int install(wf_scope *s, const wf_call *call)
{
    wf_job *job;
    wf_choices choices = {0};
    WF_TRY(wf_job_open(s, &job, call, (wf_probe_settings){0}));
    WF_TRY(wf_requests_parse(s, &choices, job, &call->arguments));
    return wf_install_all(s, call->document, &choices, job);
}

int wheelfit_install(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, install, requirements);
}
