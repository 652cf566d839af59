#include "ops/prepare.h"
#include "ops/request.h"

static int plan(wf_scope *s, const wf_call *call)
{
    wf_job *job;
    wf_choices choices = {0};
    WF_TRY(wf_job_open(s, &job, call, (wf_probe_settings){.profile_is_whole = true}));
    WF_TRY(wf_requests_parse(s, &choices, job, &call->arguments));
    int status = wf_plan_all(s, &choices, job);
    wf_choices_write(call->document, &choices, &job->host);
    return status;
}

int wheelfit_plan(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, plan, requirements);
}
