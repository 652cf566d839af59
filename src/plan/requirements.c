/* What the user and each decided package require, and the incompatibilities that follow. */
#include "pep/pin.h"
#include "plan/search.h"

wf_domain *wf_domain_named(wf_search *self, const char *name)
{
    bool is_new;
    wf_domain *domain = wf_table_at(self->scope, &is_new, &self->domains_by_name, wf_bytes_of(name),
                                    sizeof *domain);
    if (is_new) {
        *domain = (wf_domain){self->scope, wf_copy(self->scope, name), .edition = 1};
        WF_PUSH(self->scope, &self->domains, domain);
    }
    return domain;
}

wf_domain *wf_extra_named(wf_scope *s, wf_search *self, const wf_domain *domain, const char *extra)
{
    return wf_domain_named(self, wf_format(s, "%s[%s]", domain->name, extra));
}

wf_dependencies wf_wanted_by(wf_scope *s, const wf_domain *domain)
{
    size_t count = 0;
    for (const wf_link *link = domain->state.wanted_by; link; link = link->previous)
        count++;
    wf_dependencies all = {.items = wf_alloc(s, (count + 1) * sizeof *all.items), .count = count};
    for (const wf_link *link = domain->state.wanted_by; link; link = link->previous)
        all.items[--count] = &link->dependency;
    return all;
}

static const char *place_of(wf_scope *s, const wf_candidate *file)
{
    if (file->subdirectory)
        return wf_format(s, "%s in %s", file->subdirectory, file->filename);
    return file->filename;
}

int wf_fold_requirements(wf_scope *s, wf_choice *choice, const wf_plan_request *request)
{
    wf_requirement *whole = &choice->requirement;
    *whole = (wf_requirement){.name = choice->package->name};
    WF_EACH (item, choice->wanted_by) {
        const wf_dependency *dependency = *item;
        const wf_candidate *file = dependency->file;
        if (!choice->direct)
            choice->direct = file;
        if (file && !dependency->by &&
            (!wf_equal(file->url, choice->direct->url) ||
             !wf_equal(file->subdirectory, choice->direct->subdirectory))) {
            wf_set_error(s, "two different files are named for %s: %s and %s", whole->name,
                         place_of(s, choice->direct), place_of(s, file));
            return wf_hint(s, WHEELFIT_USAGE, "name only the one that you want");
        }
        whole->url = wf_either(whole->url, dependency->requirement.url);
        whole->specifier =
            wf_specifier_both(s, whole->specifier, dependency->requirement.specifier);
        WF_EACH (extra, dependency->requirement.extras)
            wf_strings_add_once(s, &whole->extras, *extra);
    }
    whole->specifier = wf_specifier_within(s, whole, &request->constraints);
    if (choice->package->repeat)
        WF_EACH (each, choice->package->repeat->required_by)
            whole->specifier = wf_specifier_both(s, whole->specifier, each->requirement.specifier);
    return WHEELFIT_OK;
}

int wf_choice_new(wf_scope *s, wf_choice **choice, wf_search *self, const wf_domain *domain,
                  wf_dependencies wanted_by)
{
    *choice = WF_MAKE(s, wf_choice, .wanted_by = wanted_by);
    WF_TRY(wf_ask(s, &(*choice)->package, self->solver, WF_ASK_PACKAGE, domain->name,
                  .is_root = wf_strings_have(&self->roots, domain->name)));
    return wf_fold_requirements(s, *choice, self->solver->request);
}

void wf_link_add(wf_search *self, wf_link link)
{
    wf_decision *decision = &self->decisions[self->count - 1];
    wf_link *added = WF_CLONE(decision->scope, wf_link, &link);
    added->previous = link.on->state.wanted_by;
    link.on->state.wanted_by = added;
    WF_PUSH(decision->scope, &decision->links, added);
}

/* Whether the URL is that of a folder, an archive or a git repository. */
static bool is_source_url(const char *url)
{
    return url && !strstr(url, ".whl") && WF_MATCHES(url, "git+*", "file:*", "http*");
}

/* Whether wheelfit plans the package, and does not leave it to pip or uv. */
static bool is_ours(const wf_search *self, const wf_requirement *requirement)
{
    const char *name = requirement->name;
    const wf_plan_request *request = self->solver->request;
    const wf_facts *facts = self->solver->facts;
    const wf_recipe *recipe = wf_facts_recipe(facts, name);
    /* A closed list may do without a package for which pip would compile nothing. */
    bool is_left_out = (request->is_locked || request->is_hashed) && recipe &&
                       (recipe->placeholders || !recipe->variants.items->compiles);
    return wf_strings_have(&self->roots, name) ||
           (!wf_strings_match(&facts->torch_parts, name) &&
            (request->others == WF_OTHERS_PLANNED ||
             (request->others == WF_OTHERS_TO_PIP && is_source_url(requirement->url)) ||
             (wf_is_extension(request, facts, name) && !is_left_out)));
}

static int check_dependency(wf_scope *s, const wf_search *self, const wf_dependency *dependency)
{
    const wf_plan_request *request = self->solver->request;
    const char *name = dependency->requirement.name, *by = dependency->by->package->name;
    if (dependency->is_for_pip && request->policy.preference == WF_OLDEST_IF_DIRECT &&
        !wf_is_users_project(dependency->by))
        return wf_fail(s, WHEELFIT_USAGE,
                       "wheelfit cannot obey uv's resolution `lowest-direct` here, since uv "
                       "would take %s, which %s requires, for a direct dependency",
                       name, by);
    if (!request->is_locked || request->others != WF_OTHERS_TO_PIP || dependency->is_for_pip ||
        wf_strings_have(&self->roots, name) || !wf_facts_recipe(self->solver->facts, name))
        return WHEELFIT_OK;
    wf_set_error(s, "%s requires %s, which is not in the lock", by, name);
    wf_set_subject(s, by);
    wf_set_problem(s, wf_code_name(WF_CODE_DEPENDENCY));
    return wf_hint(s, WHEELFIT_MISFIT, "name it too when making the lock");
}

static int link_all(wf_scope *s, wf_search *self, wf_domain *by, const char *extra);

/* `extra` is the extra of `by` that has the requirement, or NULL. */
static int link_one(wf_scope *s, wf_search *self, wf_domain *by, const char *extra,
                    wf_requirement requirement)
{
    const wf_plan_request *request = self->solver->request;
    const char *name = requirement.name;
    if (!wf_policy_amend(&request->policy, &requirement))
        return WHEELFIT_OK;
    const wf_requirement *located = wf_requirements_find(&request->locations, name);
    if (located && !requirement.url && !wf_strings_have(&self->roots, name))
        requirement = (wf_requirement){name, requirement.extras, .url = located->url};
    wf_link link = {{requirement, NULL, by->state.choice, !is_ours(self, &requirement)},
                    wf_requirement_text(s, &requirement),
                    by,
                    wf_domain_named(self, name),
                    .extra = extra ? wf_extra_named(s, self, by, extra) : NULL};
    wf_dependency *dependency = &link.dependency;
    /* The requirement on torch is part of the verdict. */
    if (dependency->is_for_pip && (request->others != WF_OTHERS_TO_PIP || wf_equal(name, "torch")))
        return WHEELFIT_OK;
    for (const wf_link *known = link.on->state.wanted_by; known; known = known->previous)
        if (known->by == by && wf_equal(known->text, link.text))
            return WHEELFIT_OK;
    WF_TRY(check_dependency(s, self, dependency));
    if (requirement.url && !dependency->is_for_pip) {
        wf_requirements asked = {0};
        WF_PUSH(s, &asked, requirement);
        WF_TRY(wf_ask(s, &dependency->file, self->solver, WF_ASK_LOCATION, name,
                      .requirements = asked));
    }
    wf_link_add(self, link);
    if (link.on->state.choice)
        WF_EACH (wanted, requirement.extras)
            WF_TRY(link_all(s, self, link.on, *wanted));
    return WHEELFIT_OK;
}

/* Links what the extra requires, or what the package always does if `extra` is NULL. */
static int link_all(wf_scope *s, wf_search *self, wf_domain *by, const char *extra)
{
    const wf_plan_request *request = self->solver->request;
    const wf_choice *choice = by->state.choice;
    const wf_marker_environment *markers = &request->host->python.markers;
    wf_requirements all = {0}, undeclared = {0};
    const char *metadata = wf_policy_metadata(&request->policy, by->name, choice->release,
                                              choice->evidence->inspection.metadata);
    /* What the installer's settings state in the place of a source's metadata has its pins too. */
    if (choice->action == WF_BUILD)
        metadata = wf_metadata_unpinned(s, NULL, metadata, &choice->package->criteria.ignored_pins);
    wf_strings extras = {.items = &extra, .count = extra != NULL};
    WF_TRY(wf_about(s, by->name, wf_metadata_requirements(s, &all, metadata, markers, &extras)));
    if (choice->variant)
        WF_TRY(wf_requirements_select(s, &undeclared, &choice->variant->depends, markers, NULL));
    WF_EACH (requirement, undeclared)
        if (!(request->is_locked || request->is_hashed) ||
            wf_strings_have(&self->roots, requirement->name))
            WF_PUSH(s, &all, *requirement);
    WF_EACH (requirement, all)
        WF_TRY(link_one(s, self, by, extra, *requirement));
    return WHEELFIT_OK;
}

int wf_link_requirements(wf_search *self, wf_domain *by)
{
    wf_scope *s = self->decisions[self->count - 1].scope;
    if (self->solver->request->no_deps)
        return WHEELFIT_OK;
    WF_TRY(link_all(s, self, by, NULL));
    WF_EACH (extra, by->state.choice->requirement.extras)
        WF_TRY(link_all(s, self, by, *extra));
    return WHEELFIT_OK;
}

wf_term wf_decided_term(wf_scope *s, wf_domain *domain)
{
    return (wf_term){&domain->state.variable, wf_domain_alike(s, domain, domain->state.value)};
}

void wf_add_conditions(wf_scope *s, wf_terms *terms, const wf_link *link)
{
    if (link->by)
        WF_PUSH(s, terms, wf_decided_term(s, link->by));
    if (link->extra)
        WF_PUSH(s, terms,
                (wf_term){&link->extra->state.variable, wf_bitset_new(s, WF_ABSENT + 1, true)});
}

bool wf_postpone(wf_domain *domain, wf_domain *after)
{
    if (domain == after || WF_ANY(each, domain->waits_for, *each == after))
        return false;
    WF_PUSH(domain->scope, &domain->waits_for, after);
    return true;
}

/*
 * A release that was found unfit may have been so only because nobody had asked for it. Once a
 * package does, that finding is no longer safe. Returns whether all the findings still are.
 */
static bool note_reserved(wf_link *link, wf_bitset allowed, bool is_new_file)
{
    wf_domain *on = link->on;
    if (!link->by || !wf_asks_for_reserved(on, link->dependency.requirement.specifier, allowed))
        return true;
    bool is_first = !on->has_reserved_wanted;
    on->has_reserved_wanted = true;
    wf_postpone(on, link->by);
    return !(is_new_file && on->lookup) && !(is_first && wf_bitset_meets(allowed, on->state.unfit));
}

/* While the conditions hold, `needed` must have one of the values. */
static void add_need(wf_scope *s, wf_search *self, wf_premise premise, wf_terms conditions,
                     wf_domain *needed, wf_bitset values)
{
    wf_scope *kept = self->logic.scope;
    wf_premise *added = WF_CLONE(kept, wf_premise, &premise);
    WF_PUSH(s, &conditions,
            (wf_term){&needed->state.variable, wf_bitset_without(s, WF_EVERYTHING, values)});
    added->incompatibility = wf_pubgrub_add(&self->logic, &conditions);
    WF_PUSH(kept, &premise.on->state.bounds, added);
    if (premise.by)
        WF_PUSH(kept, &premise.by->state.own, added);
}

bool wf_add_premise(wf_scope *s, wf_search *self, wf_link *link)
{
    wf_scope *kept = self->logic.scope;
    const wf_dependency *dependency = &link->dependency;
    wf_domain *by = link->by, *on = link->on;
    const size_t known = on->releases.count, value = by ? by->state.value : WF_ABSENT;
    if (dependency->is_for_pip || link->edition == on->edition)
        return true;
    if (dependency->file)
        wf_domain_update(s, on, self->solver->facts, dependency->file);
    link->edition = on->edition;
    const char *key = wf_format(s, "%p %p %zu %p %zu %s", (void *)by, (void *)link->extra, value,
                                (const void *)dependency->file, on->edition, link->text);
    if (!wf_table_add(kept, &self->premise_keys, key))
        return true;

    wf_terms conditions = {0};
    wf_premise premise = {.by = by,
                          .value = value,
                          .on = on,
                          .allowed = wf_domain_allowed(kept, on, dependency),
                          .file = dependency->file,
                          .text = wf_copy(kept, link->text)};
    wf_add_conditions(s, &conditions, link);
    if (by)
        premise.alike = wf_bitset_both(kept, conditions.items->values, WF_EVERYTHING);
    add_need(s, self, premise, conditions, on, premise.allowed);
    WF_EACH (extra, dependency->requirement.extras)
        add_need(s, self, premise, conditions, wf_extra_named(s, self, on, *extra),
                 wf_bitset_new(s, WF_ABSENT + 1, true));
    return note_reserved(link, premise.allowed, dependency->file && on->releases.count > known);
}
