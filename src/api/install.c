/* `install`, and `plan`, which stops before the downloads. */
#include "api/context.h"
#include "api/plan_document.h"
#include "execute/commit.h"

static int plan(wf_scope *s, const wf_call *call)
{
    wf_planner planner;
    WF_TRY(wf_planner_open(s, &planner, call, (wf_probe_settings){.profile_is_whole = true}));
    planner.left_open = WF_TOPIC(WF_ASK_DOWNLOAD) | WF_TOPIC(WF_ASK_CONFIGURE);
    /* A profile has no pip to ask, and its files may be out of this machine's reach. */
    if ((planner.only_lists = call->options->host))
        planner.left_open |= WF_TOPIC(WF_ASK_DRY_RUN);
    int status = wf_planner_run(s, &planner);
    const wf_dry_run *dry_run = planner.plan.dry_run;
    wf_plan_write(call->document, &planner);
    if (dry_run && dry_run->failure) {
        wf_warn(s, "the plan lacks what pip or uv would add: %s", dry_run->failure);
    } else if (status == WHEELFIT_OK && !planner.only_lists) {
        wf_strings added = wf_dry_run_additions(s, dry_run ? dry_run : &(wf_dry_run){0});
        wf_json_add_texts(call->document, "dependencies", &added);
    }
    return status;
}

static int install(wf_scope *s, const wf_call *call)
{
    wf_planner planner;
    wf_strings added = {0};
    WF_TRY(wf_planner_open(s, &planner, call, (wf_probe_settings){.may_recall_python = true}));
    int status = wf_install(s, &added, &planner);
    wf_plan_write(call->document, &planner);
    wf_json_add_texts(call->document, "dependencies", &added);
    return status;
}

int wheelfit_plan(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "plan", plan, requirements);
}

int wheelfit_install(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "install", install, requirements);
}
