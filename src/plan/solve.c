/*
 * The search over the extensions' versions: depth first, each package's best option first. A
 * conflict names the packages whose versions caused it, and the search jumps back to the latest.
 */
#include "pep/pin.h"
#include "plan/solver.h"

/* More statuses, which do not leave this file. */
enum { CONFLICT = WF_UNANSWERED - 1, RESTART = WF_UNANSWERED - 2 };

/* Each conflict may have cost a request to a server, and each of pip's several seconds. */
enum { MOST_CONFLICTS = 2000, MOST_PIP_CONFLICTS = 8, MOST_PACKAGES = 1000 };

typedef struct {
    const char *name, *after;
} postponement;

typedef struct {
    wf_solver solver;
    wf_strings roots;   /* their names */
    wf_choices refused; /* roots that have been set aside, so that the rest can be planned */
    WF_LIST(postponement) postponed;
    size_t conflicts, pip_conflicts;

    /* These grow as the search goes down, and are cut back as it returns. */
    wf_dependencies dependencies;
    wf_choices chosen;

    /* The conflict that is being passed up. */
    wf_strings culprits;
    wf_choice *dead_end; /* the package that has no option left; or else: */
    const char *reason;
} search;

static void add_names(wf_scope *s, wf_strings *names, const wf_strings *more)
{
    WF_EACH (name, *more)
        wf_strings_add_once(s, names, *name);
}

static int conflict(search *self, wf_strings culprits, wf_choice *dead_end, const char *reason)
{
    self->culprits = culprits;
    self->dead_end = dead_end;
    self->reason = reason;
    return CONFLICT;
}

static bool is_open(const search *self, const wf_dependency *dependency)
{
    return !dependency->is_for_pip && !wf_choices_find(&self->chosen, dependency->requirement.name);
}

static bool must_wait(const search *self, const char *name)
{
    WF_EACH (order, self->postponed)
        if (wf_equal(order->name, name))
            WF_EACH (other, self->dependencies)
                if (wf_equal((*other)->requirement.name, order->after) && is_open(self, *other))
                    return true;
    return false;
}

/* `first` is an index before which none is open. */
static const char *next_package(const search *self, size_t *first)
{
    const wf_dependencies *all = &self->dependencies;
    while (*first < all->count && !is_open(self, all->items[*first]))
        ++*first;
    for (size_t i = *first; i < all->count; i++)
        if (is_open(self, all->items[i]) && !must_wait(self, all->items[i]->requirement.name))
            return all->items[i]->requirement.name;
    return *first < all->count ? all->items[*first]->requirement.name : NULL;
}

static const char *place_of(wf_scope *s, const wf_candidate *file)
{
    return file->subdirectory ? wf_format(s, "%s in %s", file->subdirectory, file->filename)
                              : file->filename;
}

/* Makes one requirement of all that is wanted of the package. */
static int fold(wf_scope *s, wf_choice *choice, const search *self)
{
    wf_requirement *whole = &choice->requirement;
    *whole = (wf_requirement){.name = choice->package->name};
    choice->wanted_by = (wf_dependencies){0};
    WF_EACH (item, self->dependencies) {
        const wf_dependency *dependency = *item;
        if (!wf_equal(dependency->requirement.name, whole->name))
            continue;
        if (dependency->file && !choice->direct)
            choice->direct = dependency->file;
        if (dependency->file && !dependency->by &&
            (!wf_equal(dependency->file->url, choice->direct->url) ||
             !wf_equal(dependency->file->subdirectory, choice->direct->subdirectory))) {
            wf_set_error(s, "two different files are named for %s: %s and %s", whole->name,
                         place_of(s, choice->direct), place_of(s, dependency->file));
            return wf_hint(s, WHEELFIT_USAGE, "name only the one that you want");
        }
        whole->url = whole->url ? whole->url : dependency->requirement.url;
        whole->specifier =
            wf_specifier_both(s, whole->specifier, dependency->requirement.specifier);
        add_names(s, &whole->extras, &dependency->requirement.extras);
        WF_PUSH(s, &choice->wanted_by, dependency);
    }
    WF_EACH (bound, self->solver.request->constraints)
        if (wf_equal(bound->name, whole->name))
            whole->specifier = wf_specifier_both(s, whole->specifier, bound->specifier);
    if (choice->package->repeat)
        WF_EACH (each, choice->package->repeat->required_by)
            whole->specifier = wf_specifier_both(s, whole->specifier, each->requirement.specifier);
    return WHEELFIT_OK;
}

static bool serves(const wf_choice *choice, const wf_dependency *dependency)
{
    if (dependency->file)
        return choice->direct && wf_equal(choice->direct->url, dependency->file->url);
    return !choice->release ||
           wf_specifier_allows(dependency->requirement.specifier, choice->release);
}

/* As in pip, a package's newest version counts for more than its dependency's. So the first time,
 * the search begins again with the dependency after it. */
static int clash(wf_scope *s, search *self, const wf_dependency *dependency,
                 const wf_choice *chosen)
{
    const char *name = chosen->package->name, *by = dependency->by->package->name;
    bool is_new = chosen != dependency->by;
    WF_EACH (order, self->postponed)
        is_new = is_new && !(wf_equal(order->name, name) && wf_equal(order->after, by));
    if (is_new) {
        WF_PUSH(s, &self->postponed, (postponement){name, by});
        return RESTART;
    }
    wf_strings culprits = dependency->causes;
    wf_strings_add_once(s, &culprits, name);
    return conflict(self, culprits, NULL,
                    wf_format(s,
                              "does not go with the rest: %s requires %s, and the plan has %s %s",
                              by, wf_requirement_text(s, &dependency->requirement), name,
                              chosen->release ? chosen->release->text : "from another source"));
}

static int require_all(wf_scope *s, search *self, const wf_choice *choice, const wf_strings *extras,
                       wf_strings causes);

static int require(wf_scope *s, search *self, wf_dependency *dependency)
{
    const wf_requirement *requirement = &dependency->requirement;
    WF_EACH (known, self->dependencies)
        if ((*known)->by == dependency->by &&
            wf_equal((*known)->requirement.name, requirement->name) &&
            wf_equal(wf_requirement_text(s, &(*known)->requirement),
                     wf_requirement_text(s, requirement)))
            return WHEELFIT_OK;
    wf_question where = {WF_ASK_LOCATION, .name = requirement->name,
                         .requirements = {&dependency->requirement, 1, 0}};
    if (requirement->url && !dependency->is_for_pip &&
        !(dependency->file = wf_ask(s, &self->solver, where)))
        return WF_UNANSWERED;
    WF_PUSH(s, &self->dependencies, dependency);

    const wf_choice *chosen = wf_choices_find(&self->chosen, requirement->name);
    if (chosen && !serves(chosen, dependency))
        return clash(s, self, dependency, chosen);
    if (!chosen || !requirement->extras.count)
        return WHEELFIT_OK;
    wf_strings causes = dependency->causes;
    wf_strings_add_once(s, &causes, requirement->name);
    return require_all(s, self, chosen, &requirement->extras, causes);
}

/* Whether it is that of a folder, an archive or a git repository. */
static bool is_source_url(const char *url)
{
    return url && !strstr(url, ".whl") &&
           (wf_starts_with(url, "git+") || wf_starts_with(url, "file:") ||
            wf_starts_with(url, "http"));
}

static bool is_ours(const search *self, const wf_requirement *requirement)
{
    const char *name = requirement->name;
    const wf_plan_request *request = self->solver.request;
    const wf_facts *facts = self->solver.facts;
    const wf_recipe *recipe = wf_facts_recipe(facts, name);
    /* A closed list may do without a package for which pip would compile nothing. */
    bool is_left_out = (request->is_locked || request->is_hashed) && recipe &&
                       (recipe->placeholders || !recipe->variants.items->compiles);
    return wf_strings_have(&self->roots, name) ||
           (!wf_strings_match(&facts->torch_parts, name) &&
            (request->others == WF_OTHERS_PLANNED ||
             (request->others == WF_OTHERS_TO_PIP && is_source_url(requirement->url)) ||
             (wf_strings_have(&facts->extensions, name) && !is_left_out)));
}

static int require_all(wf_scope *s, search *self, const wf_choice *choice, const wf_strings *extras,
                       wf_strings causes)
{
    const wf_plan_request *request = self->solver.request;
    const wf_marker_environment *markers = &request->host->python.markers;
    wf_requirements all = {0}, undeclared = {0};
    if (request->no_deps)
        return WHEELFIT_OK;
    const char *metadata =
        wf_policy_metadata(&request->policy, choice->package->name, choice->release,
                           choice->evidence->inspection.metadata);
    /* What the installer's settings state in the place of a source's metadata has its pins too. */
    if (choice->action == WF_BUILD)
        metadata = wf_metadata_unpinned(s, NULL, metadata, &choice->package->criteria.ignored_pins);
    WF_TRY(wf_about(s, choice->package->name,
                    wf_metadata_requirements(s, &all, metadata, markers, extras)));
    if (choice->variant)
        WF_TRY(wf_requirements_select(s, &undeclared, &choice->variant->depends, markers, NULL));
    WF_EACH (requirement, undeclared)
        if (!(request->is_locked || request->is_hashed) ||
            wf_strings_have(&self->roots, requirement->name))
            WF_PUSH(s, &all, *requirement);

    WF_EACH (requirement, all) {
        const char *name = requirement->name;
        if (!wf_policy_amend(&request->policy, requirement))
            continue;
        const wf_requirement *located = wf_requirements_find(&request->locations, name);
        if (located && !requirement->url && !wf_strings_have(&self->roots, name))
            *requirement = (wf_requirement){name, requirement->extras, .url = located->url};
        wf_dependency *dependency = WF_NEW(s, wf_dependency);
        *dependency =
            (wf_dependency){*requirement, NULL, choice, causes, !is_ours(self, requirement)};
        /* The requirement on torch is part of the verdict. */
        if (dependency->is_for_pip &&
            (request->others != WF_OTHERS_TO_PIP || wf_equal(name, "torch")))
            continue;
        if (dependency->is_for_pip && request->policy.preference == WF_OLDEST_IF_DIRECT &&
            !wf_is_users_project(choice))
            return wf_fail(s, WHEELFIT_USAGE,
                           "wheelfit cannot obey uv's resolution `lowest-direct` here, since uv "
                           "would take %s, which %s requires, for a direct dependency",
                           name, choice->package->name);
        if (request->is_locked && request->others == WF_OTHERS_TO_PIP && !dependency->is_for_pip &&
            !wf_strings_have(&self->roots, name) && wf_facts_recipe(self->solver.facts, name)) {
            wf_set_error(s, "%s requires %s, which is not in the lock", choice->package->name,
                         name);
            wf_set_subject(s, choice->package->name);
            wf_set_problem(s, wf_code_name(WF_CODE_DEPENDENCY));
            return wf_hint(s, WHEELFIT_MISFIT, "name it too when making the lock");
        }
        WF_TRY(require(s, self, dependency));
    }
    return WHEELFIT_OK;
}

/* Of the requirements that `by` leaves to pip, or that any does if it is NULL. */
static wf_question dry_run_of(wf_scope *s, wf_strings *causes, const search *self,
                              const wf_choice *by)
{
    wf_question question = {WF_ASK_DRY_RUN, .planned = self->chosen};
    *causes = (wf_strings){0};
    WF_EACH (dependency, self->dependencies)
        if ((*dependency)->is_for_pip && (!by || (*dependency)->by == by)) {
            WF_PUSH(s, &question.requirements, (*dependency)->requirement);
            add_names(s, causes, &(*dependency)->causes);
        }
    return question;
}

/* CONFLICT if pip refuses this much. */
static int try_part(wf_scope *s, search *self, wf_question part, wf_strings causes)
{
    const wf_dry_run *answer = wf_ask(s, &self->solver, part);
    if (!answer)
        return WF_UNANSWERED;
    if (!answer->conflict)
        return WHEELFIT_OK;
    add_names(s, &causes, &answer->blamed);
    self->pip_conflicts++;
    if (causes.count)
        return conflict(self, causes, NULL, wf_format(s, "is ruled out: %s", answer->conflict));
    wf_set_error(s, "%s", answer->conflict);
    wf_set_problem(s, wf_code_name(WF_CODE_DEPENDENCY));
    if (!answer->unfound)
        return WHEELFIT_MISFIT;
    wf_set_subject(s, answer->unfound);
    return wf_hint(s, WHEELFIT_MISFIT, WF_HINT_SPELLING);
}

/* pip or uv resolves the rest. If it cannot, smaller dry runs show whose fault that is. */
static int consult_pip(wf_scope *s, search *self)
{
    const wf_plan_request *request = self->solver.request;
    wf_plan *plan = self->solver.plan;
    wf_strings causes, own;
    wf_question whole = dry_run_of(s, &causes, self, NULL);
    plan->for_pip = whole.requirements;
    if (self->refused.count || request->others != WF_OTHERS_TO_PIP ||
        (!whole.requirements.count && !request->lines.count))
        return WHEELFIT_OK;
    const wf_dry_run *answer = wf_facts_recall(s, self->solver.facts, &whole);
    if (!answer)
        WF_PUSH(s, &plan->questions, whole);
    if (!answer || !answer->conflict) {
        plan->dry_run = answer;
        return WHEELFIT_OK;
    }
    if (request->lines.count)
        WF_TRY(try_part(s, self, (wf_question){WF_ASK_DRY_RUN, .planned = self->chosen},
                        (wf_strings){0}));
    WF_EACH (choice, self->chosen) {
        wf_question part = dry_run_of(s, &own, self, *choice);
        if (part.requirements.count)
            WF_TRY(try_part(s, self, part, own));
    }
    return try_part(s, self, whole, causes);
}

/* The conflict in hand, as this choice's reason for giving up its version. */
static const char *reason_for(wf_scope *s, const search *self, const wf_choice *choice)
{
    enum { LONGEST = 1500 };
    const wf_choice *refused = self->dead_end;
    if (!refused)
        return self->reason;
    const char *opening = wf_format(s, "leaves no fit for %s", refused->package->name);
    WF_EACH (dependency, refused->wanted_by)
        if ((*dependency)->by == choice)
            opening = wf_format(s, "requires %s, which has no fit",
                                wf_requirement_text(s, &(*dependency)->requirement));
    const char *causes = wf_findings_text(s, &refused->verdict.problems, "\n");
    char *reason = wf_replace(s, wf_format(s, "%s:\n%s", opening, causes), "\n", "\n    ");
    char *excess = strlen(reason) > LONGEST ? strchr(reason + LONGEST, '\n') : NULL;
    if (excess)
        memcpy(excess, " ...", sizeof " ...");
    return reason;
}

/* The packages whose versions decide that it is wanted, or which versions of it would do. */
static wf_strings causes_of(wf_scope *s, const wf_choice *choice)
{
    wf_strings causes = {0};
    bool is_root = choice->wanted_by.count && !choice->wanted_by.items[0]->by;
    WF_EACH (dependency, choice->wanted_by) {
        const wf_requirement *wanted = &(*dependency)->requirement;
        if (!is_root || wanted->url || wanted->extras.count ||
            (wanted->specifier && wanted->specifier->clauses.count))
            add_names(s, &causes, &(*dependency)->causes);
    }
    return causes;
}

static bool is_spent(const search *self)
{
    return self->conflicts >= MOST_CONFLICTS || self->pip_conflicts >= MOST_PIP_CONFLICTS;
}

static int decide(wf_scope *s, search *self, size_t first_open);

static int try_option(wf_scope *s, search *self, wf_choice *choice, size_t first_open)
{
    wf_strings itself = {0};
    WF_PUSH(s, &itself, choice->package->name);
    WF_PUSH(s, &self->chosen, choice);
    WF_EACH (dependency, choice->wanted_by)
        if ((*dependency)->file && !serves(choice, *dependency))
            return clash(s, self, *dependency, choice);
    WF_TRY(require_all(s, self, choice, &choice->requirement.extras, itself));
    return decide(s, self, first_open);
}

static int decide(wf_scope *s, search *self, size_t first_open)
{
    const char *name = next_package(self, &first_open);
    if (!name)
        return consult_pip(s, self);
    if (self->chosen.count == MOST_PACKAGES)
        return wf_fail(s, WHEELFIT_MISFIT, "the plan would have more than %d packages",
                       MOST_PACKAGES);
    wf_choice *choice = WF_NEW(s, wf_choice);
    wf_question about = {WF_ASK_PACKAGE, .name = name,
                         .is_root = wf_strings_have(&self->roots, name)};
    if (!(choice->package = wf_ask(s, &self->solver, about)))
        return WF_UNANSWERED;
    WF_TRY(fold(s, choice, self));

    wf_chooser chooser = {.solver = &self->solver, .choice = choice};
    wf_strings culprits = causes_of(s, choice);
    size_t dependencies = self->dependencies.count, chosen = self->chosen.count;
    for (;;) {
        WF_TRY(wf_choose(s, &chooser));
        if (choice->action == WF_REFUSE)
            break;
        int status = try_option(s, self, choice, first_open);
        if (status != CONFLICT || !wf_strings_have(&self->culprits, name))
            return status;
        WF_PUSH(s, &choice->conflicts,
                (wf_conflict){choice->release, reason_for(s, self, choice), self->dead_end});
        add_names(s, &culprits, &self->culprits);
        self->dependencies.count = dependencies;
        self->chosen.count = chosen;
        self->conflicts++;
        /* Another compile would most likely meet the same conflict, an hour later. */
        chooser.is_spent = is_spent(self) || choice->evidence->was_compiled;
    }
    WF_KEEP_IF(culprit, culprits, !wf_equal(*culprit, name));
    return conflict(self, culprits, choice, NULL);
}

static int begin(wf_scope *s, search *self)
{
    const wf_plan_request *request = self->solver.request;
    self->dependencies = (wf_dependencies){0};
    self->chosen = (wf_choices){0};
    for (size_t i = 0; i < self->roots.count; i++) {
        wf_dependency *root = WF_NEW(s, wf_dependency);
        *root = (wf_dependency){request->roots.items[i].requirement,
                                .file = request->roots.items[i].file};
        root->requirement.name = self->roots.items[i];
        if (!wf_choices_find(&self->refused, root->requirement.name))
            WF_PUSH(s, &self->dependencies, root);
    }
    return decide(s, self, 0);
}

static void list_once(wf_scope *s, wf_plan *plan, wf_choice *choice)
{
    if (choice && !wf_choices_find(&plan->choices, choice->package->name))
        WF_PUSH(s, &plan->choices, choice);
}

static const char *unchecked_dependencies(const wf_choice *choice, const wf_plan *plan)
{
    if (!choice->evidence->inspection.metadata)
        return choice->action == WF_BUILD ? "its build has yet to list them"
                                          : "the wheel has not been downloaded";
    if (choice->for_pip.count && !plan->dry_run)
        return "pip or uv has not been asked";
    return choice->for_pip.count ? plan->dry_run->failure : NULL;
}

/* Fills in what only the whole plan shows. */
static int complete(wf_scope *s, search *self, wf_choice *choice)
{
    wf_plan *plan = self->solver.plan;
    WF_TRY(fold(s, choice, self));
    WF_EACH (dependency, self->dependencies) {
        const wf_requirement *requirement = &(*dependency)->requirement;
        if ((*dependency)->by == choice && (*dependency)->is_for_pip)
            WF_PUSH(s, &choice->for_pip, *requirement);
        else if ((*dependency)->by == choice)
            WF_PUSH(s, &choice->dependencies, wf_choices_find(&self->chosen, requirement->name));
    }
    const char *unchecked = unchecked_dependencies(choice, plan);
    if (unchecked && !self->solver.request->no_deps)
        wf_verdict_skip(s, &choice->verdict, WF_CODE_DEPENDENCY, unchecked);
    /* A project that needs no torch to build may say which torch the rest is to have. */
    bool is_unknown = !choice->release || (choice->file && choice->file->is_plain &&
                                           !choice->evidence->inspection.metadata);
    if (choice->evidence->next != WF_ASK_NOTHING)
        WF_PUSH(s, &plan->questions,
                (wf_question){choice->evidence->next, .name = choice->package->name,
                              .choice = choice, .file = choice->file,
                              .is_urgent = is_unknown && choice->evidence->next < WF_ASK_COMPILE});
    return WHEELFIT_OK;
}

static int conclude(wf_scope *s, search *self)
{
    wf_plan *plan = self->solver.plan;
    WF_EACH (name, self->roots) {
        list_once(s, plan, wf_choices_find(&self->refused, *name));
        list_once(s, plan, wf_choices_find(&self->chosen, *name));
    }
    WF_EACH (choice, self->chosen) {
        list_once(s, plan, *choice);
        WF_TRY(complete(s, self, *choice));
        WF_TRY(wf_advise(s, &self->solver, *choice));
    }
    /* Each refusal, and those that lie behind its newest version. */
    WF_EACH (root, self->refused)
        for (wf_choice *choice = *root; choice;
             choice = choice->conflicts.count ? choice->conflicts.items->refused : NULL) {
            list_once(s, plan, choice);
            WF_TRY(wf_advise(s, &self->solver, choice));
        }
    plan->is_refused = self->refused.count;
    return plan->is_refused ? wf_choice_refuse(s, self->refused.items[0])
                            : wf_heed_tests(s, &self->solver);
}

int wf_solve(wf_scope *s, wf_plan *plan, const wf_plan_request *request, const wf_facts *facts)
{
    search self = {.solver = {request, facts, plan}};
    *plan = (wf_plan){0};
    WF_EACH (root, request->roots)
        WF_PUSH(s, &self.roots, wf_root_name(s, facts, root));
    int status;
    while ((status = begin(s, &self)) == RESTART || status == CONFLICT) {
        if (status == RESTART)
            continue;
        if (is_spent(&self))
            WF_PUSH(s, &self.dead_end->hints,
                    "the search stopped there, after too many conflicts; name an older version to "
                    "try it");
        WF_PUSH(s, &self.refused, self.dead_end);
    }
    if (status == WHEELFIT_OK)
        status = conclude(s, &self);
    return status == WF_UNANSWERED ? WHEELFIT_OK : status;
}
