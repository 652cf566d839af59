/* The one loop: solve, answer the cheapest question that the plan has, and solve again. */
#include "driver/answers.h"
#include "driver/planning.h"
#include "plan/solve.h"
#include "plan/trim.h"

static wf_facts first_facts(wf_scope *s, const wf_job *job)
{
    wf_facts facts = {.extensions = *wf_catalog_names(job->catalog),
                      .torch_parts = wf_torch_parts(s, &job->environment)};
    wf_strings names = wf_catalog_recipe_names(s, job->catalog);
    WF_EACH (name, names)
        WF_PUSH(s, &facts.recipes, wf_catalog_recipe(job->catalog, *name));
    return facts;
}

static void note_changes(wf_scope *s, const wf_plan *old, const wf_plan *plan)
{
    WF_EACH (before, old->choices) {
        const wf_choice *choice = wf_choices_find(&plan->choices, (*before)->package->name);
        if (choice && choice->file != (*before)->file &&
            !(choice->action == WF_REFUSE && choice->conflicts.count))
            WF_EACH (rejection, choice->rejected)
                if (rejection->file == (*before)->file)
                    wf_note(s, "Passing over %s", wf_rejection_text(s, rejection));
    }
}

static void adopt_plan(wf_planner *planner, const wf_plan *plan)
{
    if (wf_downloads(planner->request))
        note_changes(plan->scope, &planner->plan, plan);
    wf_scope_close(planner->plan.scope);
    planner->plan = *plan;
    planner->reported = plan->choices;
}

static int answer(wf_scope *s, wf_planner *planner, const wf_question *question)
{
    int status = wf_answer(s, planner, question);
    if (status == WHEELFIT_OK || question->facts == &planner->facts)
        return status;
    /* The question was about a request that the solver has only supposed, so that alone fails. */
    question->facts->status = status;
    question->facts->error = wf_error_save(s);
    return WHEELFIT_OK;
}

static bool reads_wheel(const wf_question *question)
{
    return (question->topic == WF_ASK_BINARIES || question->topic == WF_ASK_DOWNLOAD) &&
           question->file->file.is_wheel;
}

/*
 * Reading a wheel changes no other choice if it fits and its requirements were known. So the plan's
 * next wheel is read at once, and a long plan is not solved again for each.
 */
static int read_wheels(wf_scope *s, wf_planner *planner, const wf_question *first)
{
    const wf_plan *plan = &planner->plan;
    for (const wf_question *next = first; next < plan->questions.items + plan->questions.count;
         next++) {
        if (next->topic != first->topic || !reads_wheel(next))
            continue;
        const wf_inspection *inspection = &next->choice->evidence->inspection;
        bool was_known = inspection->metadata || planner->request->no_deps;
        WF_TRY(wf_answer(s, planner, next));
        if (!was_known || !wf_fits(&inspection->verdict))
            break;
    }
    return WHEELFIT_OK;
}

int wf_run_loop(wf_scope *s, wf_planner *planner)
{
    wf_scope *solving = NULL;
    wf_solver *solver = NULL;
    planner->facts = first_facts(s, planner->job);
    planner->plan = (wf_plan){0};
    planner->reported = (wf_choices){0};
    planner->supposed = NULL;
    for (;;) {
        const wf_plan_request *request = planner->request;
        wf_plan plan;
        WF_TRY(wf_check_cancel(s));
        if (!solver) {
            wf_scope_close(solving);
            solving = wf_scope_open(s);
            solver = wf_solver_new(solving, s, request, &planner->facts);
        }
        int status = wf_solve(&plan, solver);
        if (plan.scope)
            adopt_plan(planner, &plan);
        else
            WF_TRY(status);
        const wf_question *question = wf_plan_next_question(&plan, request->left_open);
        /* By now the plan has every package, and nothing has been compiled. */
        if (status == WHEELFIT_OK && (!question || question->topic >= WF_ASK_COMPILE))
            WF_TRY(wf_check_kept(s, &plan, request));
        if (!question)
            return status;
        WF_TRY(reads_wheel(question) ? read_wheels(s, planner, question)
                                     : answer(s, planner, question));
        if (planner->request != request || !wf_solver_survives(question))
            solver = NULL;
    }
}
