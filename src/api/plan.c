#include "api/context.h"
#include "api/plan_document.h"
#include "ops/agenda.h"
#include "ops/prepare.h"

static int plan(wf_scope *s, const wf_call *call)
{
    wf_agenda agenda;
    WF_TRY(wf_agenda_open(s, &agenda, call, (wf_probe_settings){.profile_is_whole = true}));
    /* A plan decides nothing, so it has nothing to ask. */
    agenda.job->questioner.ask = NULL;
    int status = wf_plan_all(s, &agenda.choices, agenda.job);
    wf_choices_write(call->document, &agenda.choices, agenda.job);
    return status;
}

int wheelfit_plan(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "plan", plan, requirements);
}
