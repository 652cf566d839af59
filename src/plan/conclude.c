/*
 * From the decisions of a search to a plan. It may have to wait for an answer and begin again, so
 * it works on copies of the choices. Their conflicts get their reasons anew each time.
 */
#include "plan/search.h"

static void list_once(wf_scope *s, wf_plan *plan, const wf_choice *choice)
{
    if (choice && !wf_choices_find(&plan->choices, choice->package->name))
        WF_PUSH(s, &plan->choices, choice);
}

/* Why the choice's dependencies have not been checked, or NULL if they have. */
static const char *unchecked_dependencies(const wf_choice *choice, const wf_plan *plan)
{
    if (!choice->evidence->inspection.metadata && choice->action == WF_BUILD)
        return "its requirements are known only once its build runs";
    if (!choice->evidence->inspection.metadata)
        return "the wheel has not been downloaded";
    if (!choice->for_pip.count)
        return NULL;
    return plan->dry_run ? plan->dry_run->failure : "pip or uv has not been asked";
}

static void add_open_question(wf_scope *s, const wf_solver *solver, const wf_choices *chosen,
                              const wf_choice *choice)
{
    const wf_evidence *evidence = choice->evidence;
    /* A project that needs no torch to build may say which torch the rest is to have. */
    bool is_unknown = !choice->release ||
                      (choice->file && choice->file->is_plain && !evidence->inspection.metadata);
    wf_topic next = evidence->next;
    /* A plan that downloads nothing should still name the wheel that an install would take. */
    if (choice->file && choice->action == WF_WHEEL && !evidence->is_gated &&
        !evidence->is_out_of_reach && !choice->file->is_conda && !wf_downloads(solver->request) &&
        wf_may_open(solver->request, choice->file))
        next = WF_ASK_BINARIES;
    if (next != WF_ASK_NOTHING)
        wf_leave_open(s, solver,
                      (wf_question){next, .name = choice->package->name, .choice = choice,
                                    .file = choice->file, .planned = *chosen,
                                    .is_urgent = is_unknown && next < WF_ASK_COMPILE});
}

/* Fills in what only the whole plan shows. */
static int complete(wf_scope *s, wf_search *self, const wf_choices *chosen, wf_choice *choice)
{
    wf_plan *plan = self->solver->plan;
    const wf_domain *domain = wf_domain_named(self, choice->package->name);
    choice->wanted_by = wf_wanted_by(s, domain);
    WF_TRY(wf_fold_requirements(s, choice, self->solver->request));
    for (size_t i = 1; i < self->count; i++)
        WF_EACH (item, self->decisions[i].links) {
            const wf_link *link = *item;
            if (link->by == domain && link->dependency.is_for_pip)
                WF_PUSH(s, &choice->for_pip, link->dependency.requirement);
            else if (link->by == domain)
                WF_PUSH(s, &choice->dependencies, wf_choices_find(chosen, link->on->name));
        }
    const char *unchecked = unchecked_dependencies(choice, plan);
    if (unchecked && !self->solver->request->no_deps)
        wf_verdict_skip(s, &choice->verdict, WF_CODE_DEPENDENCY, unchecked);
    add_open_question(s, self->solver, chosen, choice);
    WF_TRY(wf_explain_choice(s, choice, self));
    return wf_advise(s, self->solver, choice);
}

/* Lists a refusal, and those that lie behind its newest version. */
static int list_refusal(wf_scope *s, wf_search *self, wf_choice *choice)
{
    list_once(s, self->solver->plan, choice);
    WF_TRY(wf_advise(s, self->solver, choice));
    wf_conflicts conflicts = {0};
    WF_EXTEND(s, &conflicts, choice->conflicts);
    if (!conflicts.count || !conflicts.items->refused)
        return WHEELFIT_OK;
    wf_choice *behind = WF_CLONE(s, wf_choice, conflicts.items->refused);
    conflicts.items->refused = behind;
    choice->conflicts = conflicts;
    return list_refusal(s, self, behind);
}

/*
 * A package that fails its import or its smoke test is refused, and not replaced by an older
 * version or a compile, since the cause is often not the file's. Its advice names those ways.
 */
static bool passes_tests(wf_scope *s, wf_choice *choice)
{
    const wf_evidence *evidence = choice->evidence;
    wf_verdict_merge(s, &choice->verdict, &evidence->tested);
    if (wf_fits(&evidence->tested)) {
        wf_strings_extend(s, &choice->hints, evidence->advice.items);
        return true;
    }
    choice->action = WF_REFUSE;
    choice->conflicts.count = 0;
    choice->hints = evidence->advice;
    return false;
}

int wf_conclude(wf_scope *s, wf_search *self)
{
    const wf_solver *solver = self->solver;
    wf_plan *plan = solver->plan;
    WF_LIST(wf_choice *) decided = {0}, refusals = {0};
    wf_choices chosen = {0}, roots = {0};
    for (size_t i = 1; i < self->count; i++) {
        WF_PUSH(s, &decided, WF_CLONE(s, wf_choice, self->decisions[i].domain->state.choice));
        WF_PUSH(s, &chosen, decided.items[i - 1]);
    }
    WF_EACH (choice, self->refused) {
        WF_PUSH(s, &refusals, WF_CLONE(s, wf_choice, *choice));
        WF_PUSH(s, &roots, refusals.items[refusals.count - 1]);
    }
    WF_EACH (name, self->roots) {
        list_once(s, plan, wf_choices_find(&roots, *name));
        list_once(s, plan, wf_choices_find(&chosen, *name));
    }
    wf_pubgrub_mark_proof(&self->logic);
    WF_EACH (choice, decided) {
        list_once(s, plan, *choice);
        WF_TRY(complete(s, self, &chosen, *choice));
    }
    WF_EACH (choice, refusals)
        WF_TRY(list_refusal(s, self, *choice));
    plan->is_refused = refusals.count;
    WF_EACH (choice, decided)
        if (!plan->is_refused)
            plan->is_refused = !passes_tests(s, *choice);
    wf_question staging = {WF_ASK_STAGING, .name = ""};
    if (solver->request->installs && !wf_facts_recall(s, solver->facts, &staging))
        wf_leave_open(s, solver, staging);
    return WHEELFIT_OK;
}
