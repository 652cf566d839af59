/* Asking pip or uv whether the rest resolves beside the decided packages, and if not, why. */
#include "plan/search.h"

/* Some of the requirements that are left to pip or uv. */
typedef struct {
    wf_question question;
    wf_links links;
} part;

/* Gathers what one package leaves to pip or uv, or what all do if `by` is NULL. */
static part part_of(wf_scope *s, const wf_search *self, const wf_choices *planned,
                    const wf_domain *by)
{
    part found = {.question = {WF_ASK_DRY_RUN, .planned = *planned}};
    for (size_t i = 0; i < self->count; i++)
        WF_EACH (link, self->decisions[i].links)
            if ((*link)->dependency.is_for_pip && (!by || (*link)->by == by)) {
                WF_PUSH(s, &found.question.requirements, (*link)->dependency.requirement);
                WF_PUSH(s, &found.links, *link);
            }
    return found;
}

static const char *text_of(wf_scope *s, const part *tried)
{
    return WF_JOIN(s, link, tried->links, (*link)->text, "\n");
}

/* The request's own lines are at fault, so no choice of versions would help. */
static int refuse_request(wf_scope *s, const wf_dry_run *answer, const wf_policy *policy)
{
    wf_set_error(s, "%s", answer->conflict);
    wf_set_problem(s, wf_code_name(WF_CODE_DEPENDENCY));
    wf_set_subject(s, answer->unfound);
    if (answer->wheelless && (!answer->unfound || answer->is_unfound_listed))
        return wf_hint(s, WHEELFIT_MISFIT, "if it has an sdist, %s to build it",
                       wf_way_to_allow_source(s, policy, answer->wheelless));
    if (!answer->unfound)
        return WHEELFIT_MISFIT;
    if (answer->is_unfound_listed)
        return wf_hint(s, WHEELFIT_MISFIT, "it exists, but has no file for this system and Python");
    return wf_hint(s, WHEELFIT_MISFIT, WF_HINT_SPELLING);
}

/* The releases that require the part, and those that the conflict names, do not go together. */
static int rule_out(wf_scope *s, wf_search *self, const part *tried, const wf_dry_run *answer)
{
    wf_scope *kept = self->logic.scope;
    wf_terms terms = {0};
    WF_EACH (link, tried->links)
        wf_add_conditions(s, &terms, *link);
    WF_EACH (name, answer->blamed)
        WF_PUSH(s, &terms, wf_decided_term(s, wf_domain_named(self, *name)));
    if (!terms.count)
        return refuse_request(s, answer, &self->solver->request->policy);
    const wf_incompatibility *refusal = wf_pubgrub_add(&self->logic, &terms);
    for (size_t i = 1; i < self->count; i++) {
        wf_domain *by = self->decisions[i].domain;
        const wf_term *term = WF_FIRST(each, refusal->terms, each->variable == &by->state.variable);
        if (term)
            WF_PUSH(kept, &by->state.own,
                    WF_MAKE(kept, wf_premise, refusal, by, by->state.value, term->values,
                            .text = answer->conflict));
    }
    wf_pubgrub_propagate(&self->logic, terms.items->variable);
    return WHEELFIT_OK;
}

static int try_part(wf_scope *s, bool *holds, wf_search *self, const part *tried)
{
    const wf_dry_run *answer = wf_recall_or_ask(s, self->solver, tried->question);
    if (!answer)
        return WF_UNANSWERED;
    if ((*holds = !answer->conflict))
        return WHEELFIT_OK;
    if (!answer->blamed.count)
        WF_PUSH(self->scope, &self->refused_parts,
                (wf_refused_part){text_of(self->scope, tried), answer});
    return rule_out(s, self, tried, answer);
}

/* The whole has a conflict. Smaller dry runs show whose fault that is. */
static int find_fault(wf_scope *s, bool *holds, wf_search *self, const part *whole)
{
    const wf_choices *planned = &whole->question.planned;
    part lines = {.question = {WF_ASK_DRY_RUN, .planned = *planned}};
    if (self->solver->request->lines.count)
        WF_TRY(try_part(s, holds, self, &lines));
    for (size_t i = 1; *holds && i < self->count; i++) {
        part own = part_of(s, self, planned, self->decisions[i].domain);
        if (own.links.count)
            WF_TRY(try_part(s, holds, self, &own));
    }
    return *holds ? try_part(s, holds, self, whole) : WHEELFIT_OK;
}

int wf_consult_installer(wf_scope *s, bool *holds, wf_search *self)
{
    const wf_plan_request *request = self->solver->request;
    wf_plan *plan = self->solver->plan;
    wf_choices planned = {0};
    for (size_t i = 1; i < self->count; i++)
        WF_PUSH(s, &planned, self->decisions[i].domain->state.choice);
    part whole = part_of(s, self, &planned, NULL);
    *plan = (wf_plan){.for_pip = whole.question.requirements};
    *holds = true;
    if (self->refused.count || request->others != WF_OTHERS_TO_PIP ||
        (!whole.links.count && !request->lines.count))
        return WHEELFIT_OK;

    /* A dry run takes seconds, and a package's versions often require the same. */
    for (size_t i = 1; i < self->count && self->refused_parts.count; i++) {
        part own = part_of(s, self, &planned, self->decisions[i].domain);
        const char *text = text_of(s, &own);
        const wf_refused_part *known =
            WF_FIRST(each, self->refused_parts, wf_equal(each->requirements, text));
        if (known) {
            *holds = false;
            return rule_out(s, self, &own, known->answer);
        }
    }
    plan->dry_run = wf_facts_recall(s, self->solver->facts, &whole.question);
    if (!plan->dry_run)
        wf_leave_open(s, self->solver, whole.question);
    if (plan->dry_run && plan->dry_run->conflict)
        return find_fault(s, holds, self, &whole);
    return WHEELFIT_OK;
}
