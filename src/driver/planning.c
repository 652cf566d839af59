#include "driver/planning.h"

#include "driver/installer_task.h"
#include "request/location.h"

/* A pin such as 2.1.1+pt20cu118 names one build, most likely that of the machine that froze it. */
static bool blames_label(wf_scope *s, int status, const wf_root *root)
{
    const wf_clause *pin = wf_specifier_pin(root->requirement.specifier);
    if (!pin || !pin->version->local)
        return false;
    if (root->place)
        wf_about(s, root->place, status);
    wf_add_hint(s, "+%s names one build; write %s==%s to get one that fits here",
                pin->version->local, root->requirement.name,
                wf_version_public_text(s, pin->version));
    return true;
}

static int point_to_frozen_line(wf_scope *s, int status, const wf_planner *planner)
{
    WF_EACH (root, planner->request->roots) {
        const wf_choice *choice = wf_choices_find(&planner->plan.choices, root->requirement.name);
        if (choice && choice->action == WF_REFUSE && !choice->conflicts.count &&
            blames_label(s, status, root))
            return status;
    }
    WF_EACH (line, planner->request->lines)
        if (line->root.requirement.name &&
            wf_strings_have(&planner->blamed_lines, line->root.requirement.name) &&
            blames_label(s, status, &line->root))
            return status;
    return status;
}

static void announce_torch(wf_scope *s, const wf_torch_choice *choice)
{
    const wf_stack *stack = &choice->torch.stack;
    bool has_stack = stack->kind != WF_STACK_UNKNOWN;
    if (choice->passed_over)
        wf_detail(s, "Passing over %s", choice->passed_over);
    if (choice->is_ours)
        wf_note(s, "Choosing torch %s%s%s: %s", choice->torch.version->text,
                has_stack ? " for " : "", has_stack ? wf_stack_text(s, stack) : "", choice->reason);
}

/* pip or uv may accept a newer version than it chose, if it goes back on what requires that. */
static bool lift_guessed_bounds(wf_planner *planner)
{
    wf_draft wider = wf_draft_from(planner->job, planner->request);
    WF_EACH (root, wider.request->roots)
        if (root->is_bound_guessed) {
            *root = (wf_root){.requirement.name = root->requirement.name, .is_dependency = true};
            planner->request = wider.request;
        }
    return planner->request == wider.request;
}

int wf_make_plan(wf_scope *s, wf_planner *planner, const wf_draft *draft)
{
    const wf_plan *plan = &planner->plan;
    planner->job = draft->job;
    planner->request = draft->request;
    int status = wf_run_loop(s, planner);
    while (status == WHEELFIT_MISFIT && plan->is_refused && !planner->staged &&
           lift_guessed_bounds(planner))
        status = wf_run_loop(s, planner);
    WF_EACH (warning, plan->warnings)
        wf_warn(s, "%s", *warning);
    if (plan->torch)
        announce_torch(s, planner->torch = plan->torch);
    if (status == WHEELFIT_OK && plan->dry_run && plan->dry_run->failure) {
        wf_blame_pins(s, wf_fail_with(s, planner->dry_run_status, planner->dry_run_error), planner);
        planner->dry_run_error = wf_error_save(s);
    }
    /* Where torch is missing and none is being chosen, no pin can be blamed yet. */
    if (planner->request->torch || !wf_plan_lacks_torch(plan, planner->request))
        wf_blame_pins(s, status, planner);
    WF_EACH (each, planner->request->namesakes)
        if (status != WHEELFIT_OK && wf_equal(each->name, wf_error_save(s)->subject))
            wf_add_hint(s, "%s", each->hint);
    return status == WHEELFIT_MISFIT ? point_to_frozen_line(s, status, planner) : status;
}

int wf_plan_for_chosen_torch(wf_scope *s, wf_planner *planner, const wf_draft *draft)
{
    const wf_torch_choice *choice = planner->torch;
    wf_torch torch = choice->torch;
    torch.is_planned = true;
    wf_job *job = torch.version ? wf_job_with_torch(draft->job, torch) : draft->job;
    wf_draft rest = wf_draft_from(job, draft->request);
    rest.request->torch = WF_TORCH_NEVER;
    if (choice->line)
        WF_PUSH(s, &rest.request->lines,
                (wf_line){.text = wf_line_with_login(s, job->net, choice->line, choice->file)});
    return wf_make_plan(s, planner, &rest);
}

int wf_foresee_install(wf_scope *s, wf_planner *planner, wf_draft *draft)
{
    draft->request->torch = draft->request->only_lists ? WF_TORCH_NEVER : WF_TORCH_IF_NEEDED;
    WF_TRY(wf_make_plan(s, planner, draft));
    if (planner->plan.torch) {
        wf_draft widened = wf_draft_from(planner->job, planner->request);
        WF_TRY(wf_plan_for_chosen_torch(s, planner, &widened));
    }
    wf_remark_on_plan(s, planner);
    return WHEELFIT_OK;
}

void wf_remark_on_plan(wf_scope *s, wf_planner *planner)
{
    const wf_choices choices = planner->reported;
    wf_warn_of_planned_extras(s, &choices, &planner->request->policy);
    WF_EACH (item, choices) {
        const wf_choice *choice = *item;
        const wf_candidate *file = choice->direct;
        if (!file || file->file.version || !choice->package->is_requested || !choice->evidence ||
            (!file->is_folder && planner->request->only_lists))
            continue;
        wf_strings hints = wf_hints_at_left_out(s, planner->job, choice, &choices);
        wf_strings_extend(s, &wf_choices_renew(s, &planner->reported, choice->package->name)->hints,
                          hints.items);
    }
}
