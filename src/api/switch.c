#include "driver/switch.h"
#include "api/context.h"
#include "artifact/source.h"
#include "base/units.h"

/* The compiles share the cores, so their times add up. */
static void write_estimate(wf_json document, const wf_planner *planner)
{
    uint64_t total = 0;
    wf_strings unknown = {0};
    WF_EACH (choice, planner->plan.choices) {
        if ((*choice)->action != WF_BUILD)
            continue;
        uint64_t seconds = wf_compile_estimate(document.scope, planner->job, *choice);
        WF_ADD(document.scope, &unknown, seconds ? NULL : (*choice)->package->name);
        total += seconds;
    }
    wf_json estimate = wf_json_add_object(document, "estimate");
    wf_json_add_count(estimate, "seconds", total);
    wf_json_add_known(estimate, "text",
                      total ? wf_rough_duration_text(document.scope, total) : NULL);
    wf_json_add_texts(estimate, "unknown", &unknown);
}

static int switch_torch(wf_scope *s, const wf_call *call)
{
    wf_switch self;
    const wf_plan *plan = &self.planner.plan;
    WF_TRY(wf_switch_open(s, &self, call));
    int status = wf_switch_run(s, &self);
    const wf_torch *old = &self.draft.job->before_switch->host->torch;
    wf_json_add_text(call->document, "previous_torch", old->version->text);
    wf_plan_write(call->document, &self.planner);
    if (status != WHEELFIT_OK)
        return status;
    wf_json_add_bool(call->document, "changes_torch", self.changes_torch);
    if (!call->options->dry_run) {
        wf_json_add_texts(call->document, "dependencies", &self.added);
        wf_json_add_texts(call->document, "removed", &self.removed);
        return WHEELFIT_OK;
    }
    wf_strings added = wf_dry_run_additions(s, plan->dry_run ? plan->dry_run : &(wf_dry_run){0});
    wf_json_add_texts(call->document, "dependencies", &added);
    write_estimate(call->document, &self.planner);
    return WHEELFIT_OK;
}

int wheelfit_switch(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "switch", switch_torch, requirements);
}
