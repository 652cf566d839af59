/*
 * The search over the extensions' versions. It decides one package at a time, in the order in which
 * they are required, and takes the best release that plan/pubgrub.h has not ruled out. A step that
 * must wait for an answer leaves the search as it was, and is taken again.
 */
#include "plan/search.h"

/* Takes the latest decision's choice and requirements out of force. */
static wf_scope *withdraw(wf_search *self)
{
    const wf_decision *last = &self->decisions[--self->count];
    for (size_t i = last->links.count; i > 0; i--)
        last->links.items[i - 1]->on->state.wanted_by = last->links.items[i - 1]->previous;
    if (last->domain)
        last->domain->state.choice = NULL;
    return last->scope;
}

/* Withdraws the choices whose decisions the logic has taken back. */
static void follow_logic(wf_search *self)
{
    while (self->count > self->logic.level + 1) {
        wf_scope_close(withdraw(self));
        self->solver->has_gone_back = true;
    }
}

static void forget(wf_search *self)
{
    while (self->count)
        wf_scope_close(withdraw(self));
    WF_EACH (domain, self->domains)
        (*domain)->state = (struct wf_domain_state){0};
    wf_scope_close(self->logic.scope);
    self->logic = (wf_pubgrub){0};
    self->premise_keys = (wf_table){0};
}

/* Puts the user's requirements in force. */
static void begin(wf_search *self)
{
    const wf_plan_request *request = self->solver->request;
    wf_scope *s = wf_scope_open(self->plan_scope);
    if (!self->logic.scope)
        self->logic.scope = wf_scope_open(self->scope);
    self->decisions[self->count++] = (wf_decision){.scope = s};
    self->roots = WF_TEXTS(s, root, request->roots, wf_root_name(s, self->solver->facts, root));
    for (size_t i = 0; i < self->roots.count; i++) {
        const wf_root *root = &request->roots.items[i];
        wf_link link = {.dependency = {root->requirement, .file = root->file}};
        link.dependency.requirement.name = self->roots.items[i];
        link.text = wf_requirement_text(s, &link.dependency.requirement);
        link.on = wf_domain_named(self, self->roots.items[i]);
        if (!wf_choices_find(&self->refused, link.on->name))
            wf_link_add(self, link);
    }
    WF_EACH (link, self->decisions->links) {
        wf_add_premise(s, self, *link);
        wf_pubgrub_propagate(&self->logic, &(*link)->on->state.variable);
        WF_EACH (extra, (*link)->dependency.requirement.extras)
            wf_pubgrub_propagate(&self->logic,
                                 &wf_extra_named(s, self, (*link)->on, *extra)->state.variable);
    }
}

static bool is_open(const wf_domain *domain)
{
    const wf_link *link = domain->state.wanted_by;
    while (link && link->dependency.is_for_pip)
        link = link->previous;
    return link && !domain->state.choice;
}

/* Returns the package to decide next, or NULL once every required one has been decided. */
static wf_domain *next_package(const wf_search *self)
{
    wf_domain *first = NULL;
    for (size_t i = 0; i < self->count; i++)
        WF_EACH (link, self->decisions[i].links) {
            wf_domain *domain = (*link)->on;
            if ((*link)->dependency.is_for_pip || domain->state.choice)
                continue;
            if (!WF_ANY(other, domain->waits_for, is_open(*other)))
                return domain;
            first = first ? first : domain;
        }
    return first;
}

/* Whether the requirements in force have let the package's reserved releases be judged. */
static bool were_reserved_judged(wf_scope *s, wf_domain *domain, const wf_choice *choice)
{
    wf_bitset wanted = WF_EVERYTHING;
    WF_EACH (dependency, choice->wanted_by)
        wanted = wf_bitset_both(s, wanted, wf_domain_allowed(s, domain, *dependency));
    return wf_asks_for_reserved(domain, choice->requirement.specifier, wanted);
}

/* The decisions that might have asked for a reserved release, and have not. */
static wf_terms askers_of(wf_scope *s, const wf_domain *domain)
{
    wf_terms terms = {0};
    for (const wf_link *link = domain->state.wanted_by; link; link = link->previous)
        wf_add_conditions(s, &terms, link);
    WF_EACH (asker, domain->waits_for)
        if ((*asker)->state.choice)
            WF_PUSH(s, &terms, wf_decided_term(s, *asker));
    return terms;
}

/*
 * No release that is left has a file that fits. That holds whatever else is decided, with one
 * exception: a reserved release might have been taken if another package had asked for it.
 */
static void rule_out_rest(wf_scope *s, wf_search *self, wf_domain *domain, const wf_choice *choice)
{
    wf_variable *variable = &domain->state.variable;
    wf_bitset left = wf_variable_values(variable);
    wf_terms terms = {0};
    self->solver->has_gone_back = true;
    if (domain->has_reserved_wanted && !were_reserved_judged(s, domain, choice)) {
        wf_bitset ordinary = wf_bitset_without(s, left, wf_domain_reserved(s, domain));
        if (wf_bitset_meets(ordinary, WF_EVERYTHING))
            left = ordinary;
        else
            terms = askers_of(s, domain);
    }
    domain->state.unfit = wf_bitset_either(self->logic.scope, domain->state.unfit, left);
    WF_PUSH(s, &terms, (wf_term){variable, left});
    wf_pubgrub_add(&self->logic, &terms);
    wf_pubgrub_propagate(&self->logic, variable);
}

/*
 * As in pip, a package's newest version counts for more than its dependency's. So the first time
 * that it rules out a dependency which has been decided, that is decided again, after it.
 */
static bool must_reorder(wf_scope *s, const wf_link *link)
{
    wf_domain *on = link->on;
    return on->state.choice && !link->dependency.is_for_pip &&
           !wf_bitset_has(wf_domain_allowed(s, on, &link->dependency), on->state.value) &&
           wf_postpone(on, link->by);
}

/* Decides on the choice, unless its requirements rule it out at once. */
static int try_choice(wf_search *self, wf_domain *domain, wf_choice *choice, size_t value)
{
    wf_scope *s = self->step_scope;
    wf_variable *variable = &domain->state.variable;
    const size_t level = self->logic.level;
    wf_decision *decision = &self->decisions[self->count++];
    *decision = (wf_decision){s, .domain = domain};
    domain->state.choice = choice;
    domain->state.value = value;
    int status = wf_link_requirements(self, domain);
    if (status != WHEELFIT_OK) {
        withdraw(self);
        return status;
    }
    self->step_scope = NULL;

    bool is_reordered = false;
    WF_EACH (link, decision->links) {
        if (!wf_add_premise(s, self, *link)) {
            forget(self);
            return WHEELFIT_OK;
        }
        is_reordered |= must_reorder(s, *link);
    }
    if (is_reordered) {
        wf_pubgrub_backtrack(&self->logic, 0);
        return WHEELFIT_OK;
    }
    wf_pubgrub_propagate(&self->logic, variable);
    /* A requirement of another package's extra has no term of this one. */
    WF_EACH (link, decision->links)
        if ((*link)->by != domain)
            wf_pubgrub_propagate(&self->logic, &(*link)->by->state.variable);
    if (!self->logic.failure && self->logic.level == level &&
        wf_bitset_has(wf_variable_values(variable), value))
        wf_pubgrub_decide(&self->logic, variable, value);
    return WHEELFIT_OK;
}

/* A folder's name was a guess, until its source has said. */
static bool is_renamed(wf_scope *s, const wf_search *self, const wf_candidate *file)
{
    const wf_roots *roots = &self->solver->request->roots;
    for (size_t i = 0; i < roots->count; i++)
        if (roots->items[i].file == file &&
            !wf_equal(wf_root_name(s, self->solver->facts, &roots->items[i]), self->roots.items[i]))
            return true;
    return false;
}

/* Tells the logic of the releases that have been found since. Returns false if it starts afresh. */
static bool catch_up(wf_scope *s, wf_search *self, wf_domain *domain, const wf_candidate *named)
{
    wf_domain_update(s, domain, self->solver->facts, named);
    bool stands = !named || !is_renamed(s, self, named);
    for (wf_link *link = domain->state.wanted_by; link && stands; link = link->previous)
        stands = wf_add_premise(s, self, link);
    if (stands)
        wf_pubgrub_propagate(&self->logic, &domain->state.variable);
    else
        forget(self);
    return stands;
}

static int decide(wf_scope *s, wf_search *self, wf_domain *domain)
{
    const size_t level = self->logic.level;
    struct wf_domain_state *state = &domain->state;
    wf_choice *choice;
    if (self->count > WF_MOST_PACKAGES)
        return wf_fail(s, WHEELFIT_MISFIT, "the plan would have more than %d packages",
                       WF_MOST_PACKAGES);
    WF_TRY(wf_choice_new(s, &choice, self, domain, wf_wanted_by(s, domain)));
    if (!catch_up(s, self, domain, choice->direct) || self->logic.failure ||
        self->logic.level < level)
        return WHEELFIT_OK;

    /* The unfit releases are judged again, so that the plan can say why they were passed over. */
    wf_bitset left = wf_variable_values(&state->variable);
    WF_TRY(wf_choose(s, choice, self->solver, domain, wf_bitset_either(s, left, state->unfit)));
    if (choice->action == WF_REFUSE) {
        rule_out_rest(s, self, domain, choice);
        return WHEELFIT_OK;
    }
    size_t value = wf_value_of_choice(domain, choice);
    if (wf_bitset_has(left, value))
        return try_choice(self, domain, choice, value);
    state->unfit = wf_bitset_without(self->logic.scope, state->unfit, wf_bitset_of(s, value));
    return WHEELFIT_OK;
}

/* No plan has all the roots. One is refused, and the others are planned without it. */
static int set_root_aside(wf_scope *s, wf_search *self)
{
    wf_choice *refused;
    wf_pubgrub_backtrack(&self->logic, 0);
    follow_logic(self);
    WF_TRY(wf_explain_failure(s, &refused, self));
    WF_PUSH(self->plan_scope, &self->refused, refused);
    self->step_scope = NULL;
    forget(self);
    return WHEELFIT_OK;
}

/* The plan takes the decisions with it. What has been learnt stays, unless it lacks a root. */
static void hand_over(wf_search *self)
{
    self->solver->plan->scope = self->plan_scope;
    wf_pubgrub_backtrack(&self->logic, 0);
    while (self->count)
        withdraw(self);
    if (self->refused.count)
        forget(self);
    self->plan_scope = self->step_scope = NULL;
    self->refused = (wf_choices){0};
}

static int take_step(wf_scope *s, bool *is_done, wf_search *self)
{
    if (!self->count)
        begin(self);
    follow_logic(self);
    if (self->logic.failure)
        return set_root_aside(s, self);
    wf_domain *next = next_package(self);
    if (next)
        return decide(s, self, next);
    WF_TRY(wf_consult_installer(s, is_done, self));
    return *is_done ? wf_conclude(s, self) : WHEELFIT_OK;
}

int wf_search_run(wf_solver *solver)
{
    int status = WHEELFIT_OK;
    bool is_done = false;
    if (!solver->search)
        solver->search = WF_NEW(solver->scope, wf_search);
    wf_search *self = solver->search;
    self->solver = solver;
    self->scope = solver->scope;
    if (!self->plan_scope)
        self->plan_scope = wf_scope_open(self->solver->plans);
    while (status == WHEELFIT_OK && !is_done) {
        WF_TRY(wf_check_cancel(self->scope));
        wf_scope_close(self->step_scope);
        self->step_scope = wf_scope_open(self->plan_scope);
        status = take_step(self->step_scope, &is_done, self);
    }
    if (status == WHEELFIT_OK)
        hand_over(self);
    return status;
}
