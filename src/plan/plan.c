#include "plan/solver.h"

const void *wf_recall_or_ask(wf_scope *s, const wf_solver *solver, wf_question question)
{
    const void *answer = wf_facts_recall(s, solver->facts, &question);
    if (!answer) {
        *solver->plan = (wf_plan){.is_waiting = true};
        wf_leave_open(s, solver, question);
    }
    return answer;
}

static bool comes_before(const wf_question *a, const wf_question *b)
{
    return a->is_urgent != b->is_urgent ? a->is_urgent : a->topic < b->topic;
}

const wf_question *wf_plan_next_question(const wf_plan *plan, wf_topics left_open)
{
    const wf_question *best = NULL;
    WF_EACH (question, plan->questions)
        if (!(left_open & WF_TOPIC(question->topic)) &&
            (!plan->is_refused || question->is_urgent) && (!best || comes_before(question, best)))
            best = question;
    return best;
}

void wf_leave_open(wf_scope *s, const wf_solver *solver, wf_question question)
{
    question.request = solver->request;
    question.facts = solver->facts;
    question.follows_conflict = solver->has_gone_back;
    WF_PUSH(s, &solver->plan->questions, question);
}

bool wf_plan_lacks_torch(const wf_plan *plan, const wf_plan_request *request)
{
    return request->torch_lines.count ||
           (!request->no_deps &&
            WF_ANY(choice, plan->choices,
                   wf_findings_have(&(*choice)->verdict.problems, WF_CODE_NO_TORCH)));
}

wf_choice *wf_choices_renew(wf_scope *s, wf_choices *choices, const char *name)
{
    wf_choice *copy = WF_CLONE(s, wf_choice, wf_choices_find(choices, name));
    wf_choices old = *choices;
    *choices = (wf_choices){0};
    WF_EACH (choice, old)
        WF_PUSH(s, choices, wf_equal((*choice)->package->name, name) ? copy : *choice);
    return copy;
}

const wf_choice *wf_choices_find(const wf_choices *choices, const char *name)
{
    WF_EACH (choice, *choices)
        if (wf_equal((*choice)->package->name, name))
            return *choice;
    return NULL;
}

void wf_reject(wf_scope *s, wf_choice *choice, const wf_candidate *file, wf_findings problems)
{
    WF_PUSH(s, &choice->rejected, (wf_rejection){file, &file->needs, .problems = problems});
}

/* A wheel for another CPU or Python is a poor example, however few its problems. */
size_t wf_rejection_distance(const wf_rejection *rejection)
{
    const wf_findings *problems = &rejection->problems;
    if (problems->count == 1 && problems->items->code == WF_CODE_UNTRUSTED)
        return 0;
    return problems->count + (wf_findings_have(problems, WF_CODE_PLATFORM) ? 16 : 0) +
           (wf_findings_have(problems, WF_CODE_PYTHON) ? 8 : 0);
}

const wf_rejection *wf_nearest_miss(const wf_choice *choice)
{
    const wf_rejection *nearest = NULL;
    WF_EACH (rejection, choice->rejected) {
        /* This wheel did fit the host, so the misfits after it do not explain the refusal. */
        if (rejection->file->file.is_wheel && rejection->problems.items->code == WF_CODE_DEPENDENCY)
            break;
        if (rejection->file->file.is_wheel &&
            (!nearest || wf_rejection_distance(rejection) < wf_rejection_distance(nearest)))
            nearest = rejection;
    }
    return nearest;
}

bool wf_rules_out_python(const wf_rejection *rejection, const wf_host *host)
{
    return host->python.version &&
           !wf_specifier_allows(rejection->needs->python, host->python.version);
}

const char *wf_findings_text(wf_scope *s, const wf_findings *findings, const char *separator)
{
    return WF_JOIN(s, finding, *findings, finding->message, separator);
}

const char *wf_rejection_text(wf_scope *s, const wf_rejection *rejection)
{
    /* Two problems are enough, since the later ones mostly follow from them. */
    wf_findings first = rejection->problems;
    first.count = WF_MIN(first.count, 2);
    return wf_format(s, "%s: %s", rejection->file->filename, wf_findings_text(s, &first, "; "));
}

const char *wf_conflict_text(wf_scope *s, const wf_conflict *conflict)
{
    return conflict->version
               ? wf_format(s, "version %s %s", wf_version_public_text(s, conflict->version),
                           conflict->reason)
               : conflict->reason;
}

int wf_choice_refuse(wf_scope *s, const wf_choice *choice)
{
    const wf_findings *problems = &choice->verdict.problems;
    wf_set_error(s, "%s:%s%s", choice->package->name, problems->count > 1 ? "\n  " : " ",
                 wf_findings_text(s, problems, "\n  "));
    wf_set_subject(s, choice->package->name);
    wf_set_problem(s, wf_code_name(problems->items->code));
    /* What would mend the newest version's dependency mends this too. */
    for (; choice; choice = choice->conflicts.count ? choice->conflicts.items->refused : NULL)
        WF_EACH (hint, choice->hints)
            wf_add_hint(s, "%s", *hint);
    return WHEELFIT_MISFIT;
}
