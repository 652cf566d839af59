/*
 * The logic knows only that a release is ruled out. This follows the premises of its proof from
 * that release down to a package that has no fit, and tells each step in the user's terms.
 */
#include "plan/search.h"

enum {
    MOST_SHOWN = 4,      /* the different reasons that one package gives in full */
    DEEPEST = 3,         /* below this, a chain of requirements is told by its two ends */
    LONGEST_TEXT = 1500, /* of one reason */
};

/* A release that is supposed to be in the plan, for the sake of the explanation. */
typedef struct supposition {
    const struct supposition *outer;
    const wf_domain *domain;
    size_t value, depth;
} supposition;

static bool is_proven(const wf_search *self, const wf_premise *premise)
{
    return premise->incompatibility->proof == self->logic.proofs;
}

static const supposition *supposed(const supposition *path, const wf_domain *domain)
{
    while (path && path->domain != domain)
        path = path->outer;
    return path;
}

/* How surely a premise is the reason that its release is ruled out. */
typedef enum { NOT_AT_ALL, PERHAPS, LIKELY, SURELY } certainty;

static certainty certainty_of(const wf_search *self, const wf_premise *premise,
                              const supposition *path)
{
    if (!is_proven(self, premise) || !wf_bitset_has(premise->alike, path->value))
        return NOT_AT_ALL;
    if (!premise->on)
        return SURELY;
    const supposition *above = supposed(path, premise->on);
    if (above)
        return wf_bitset_has(premise->allowed, above->value) ? PERHAPS : SURELY;
    wf_bitset possible = wf_variable_undecided_values(&premise->on->state.variable);
    return wf_bitset_meets(possible, premise->allowed) ? LIKELY : SURELY;
}

/* The release's own requirement that rules it out. NULL if only other packages' do. */
static const wf_premise *fault_of(const wf_search *self, const supposition *path)
{
    const wf_premise *best = NULL;
    certainty most = NOT_AT_ALL;
    WF_EACH (premise, path->domain->state.own) {
        certainty its = certainty_of(self, *premise, path);
        if (its > most) {
            best = *premise;
            most = its;
        }
    }
    return best;
}

/* "demo 1.0", or "the request" if there is no package. */
static const char *title_of(wf_scope *s, const wf_domain *domain, size_t value)
{
    if (!domain)
        return "the request";
    const wf_version *version = wf_release_at(domain, value)->version;
    if (!version)
        return domain->name;
    return wf_format(s, "%s %s", domain->name, wf_version_public_text(s, version));
}

static const char *objection_to(wf_scope *s, const wf_search *self, const supposition *path)
{
    const wf_domain *domain = path->domain;
    const wf_premise *const *bound =
        WF_FIRST(each, domain->state.bounds,
                 is_proven(self, *each) && !wf_bitset_has((*each)->allowed, path->value) &&
                     !supposed(path, (*each)->by));
    if (!bound && domain->state.choice)
        return wf_format(s, "conflicts with the other packages: the plan has %s",
                         title_of(s, domain, domain->state.value));
    if (!bound)
        return "conflicts with the other packages";
    return wf_format(s, "conflicts with the other packages: %s requires %s",
                     title_of(s, (*bound)->by, (*bound)->value), (*bound)->text);
}

/* Whether the requirement holds beside the supposed releases. */
static bool applies(const wf_search *self, const wf_premise *premise, const supposition *path)
{
    const wf_domain *by = premise->by;
    const supposition *above = supposed(path, by);
    if (!is_proven(self, premise))
        return false;
    if (above)
        return wf_bitset_has(premise->alike, above->value);
    return by->state.choice && wf_bitset_has(premise->alike, by->state.value);
}

/* The user's requirements on the package, and those of the supposed and decided releases. */
static int gather_wanted(wf_scope *s, wf_dependencies *wanted, wf_search *self,
                         const wf_domain *domain, const supposition *path)
{
    wf_table seen = {0};
    WF_EACH (each, wf_wanted_by(s, domain))
        if (!(*each)->by)
            WF_PUSH(s, wanted, WF_CLONE(s, wf_dependency, *each));
    WF_EACH (item, domain->state.bounds) {
        const wf_premise *premise = *item;
        if (!premise->by || !applies(self, premise, path) ||
            !wf_table_add(s, &seen, wf_format(s, "%s %s", premise->by->name, premise->text)))
            continue;
        wf_choice *by;
        WF_TRY(wf_choice_new(s, &by, self, premise->by, (wf_dependencies){0}));
        by->release = wf_version_parse(
            s, wf_version_text(wf_release_at(premise->by, premise->value)->version));
        wf_dependency *dependency = WF_MAKE(s, wf_dependency, .file = premise->file, .by = by);
        WF_TRY(wf_requirement_parse(s, &dependency->requirement, wf_copy(s, premise->text)));
        WF_PUSH(s, wanted, dependency);
    }
    return WHEELFIT_OK;
}

/* The package's refusal beside the supposed releases. Its conflicts have no reasons yet. */
static int refuse(wf_scope *s, wf_choice **choice, wf_search *self, wf_domain *domain,
                  const supposition *path)
{
    wf_dependencies wanted = {0};
    wf_bitset judged = domain->state.unfit;
    WF_TRY(gather_wanted(s, &wanted, self, domain, path));
    for (;;) {
        WF_TRY(wf_choice_new(s, choice, self, domain, wanted));
        WF_TRY(wf_choose(s, *choice, self->solver, domain, judged));
        if ((*choice)->action == WF_REFUSE)
            return WHEELFIT_OK;
        size_t value = wf_value_of_choice(domain, *choice);
        judged = wf_bitset_without(s, judged, wf_bitset_of(s, value));
    }
}

static supposition *suppose(wf_scope *s, const supposition *outer, const wf_domain *domain,
                            size_t value)
{
    return WF_MAKE(s, supposition, outer, domain, value, outer ? outer->depth + 1 : 1);
}

/* Follows each package's best release down to the requirement at which the chain ends. */
static int find_end(wf_scope *s, const wf_premise **last, const supposition **path, wf_search *self)
{
    for (;;) {
        wf_scope *scratch = wf_scope_open(s);
        wf_choice *choice;
        WF_TRY(refuse(scratch, &choice, self, (*last)->on, *path));
        size_t value = choice->conflicts.count ? choice->conflicts.items->value : WF_ABSENT;
        wf_scope_close(scratch);
        const supposition *deeper = suppose(s, *path, (*last)->on, value);
        const wf_premise *next = value == WF_ABSENT ? NULL : fault_of(self, deeper);
        if (!next || !next->on || supposed(deeper, next->on))
            return WHEELFIT_OK;
        *last = next;
        *path = deeper;
    }
}

static int give_reasons(wf_scope *s, wf_choice *choice, wf_search *self, const wf_domain *domain,
                        const supposition *outer);

static const char *with_causes(wf_scope *s, const char *opening, const wf_choice *refused)
{
    const char *causes = wf_findings_text(s, &refused->verdict.problems, "\n");
    char *reason = wf_replace(s, wf_format(s, "%s:\n%s", opening, causes), "\n", "\n    ");
    char *excess = strlen(reason) > LONGEST_TEXT ? strchr(reason + LONGEST_TEXT, '\n') : NULL;
    if (excess && strlen(excess) >= strlen(" ..."))
        memcpy(excess, " ...", sizeof " ...");
    return reason;
}

/* Says what the release requires, and why that has no fit. */
static int tell_in_full(wf_scope *s, wf_conflict *conflict, wf_search *self,
                        const wf_premise *fault, const supposition *path)
{
    const wf_premise *last = fault;
    if (path->depth >= DEEPEST)
        WF_TRY(find_end(s, &last, &path, self));
    wf_choice *refused;
    WF_TRY(refuse(s, &refused, self, last->on, path));
    WF_TRY(give_reasons(s, refused, self, last->on, path));
    conflict->refused = refused;
    const char *through = last == fault ? "" : wf_format(s, " and in the end %s", last->text);
    conflict->reason = with_causes(
        s, wf_format(s, "requires %s%s, of which no version fits", fault->text, through),
        conflict->refused);
    return WHEELFIT_OK;
}

static int tell(wf_scope *s, wf_conflict *conflict, wf_search *self, const wf_premise *fault,
                const supposition *path, bool in_full)
{
    const supposition *above = fault ? supposed(path, fault->on) : NULL;
    if (!fault)
        conflict->reason = objection_to(s, self, path);
    else if (!fault->on)
        conflict->reason = wf_format(s, "is ruled out: %s", fault->text);
    else if (above && !wf_bitset_has(fault->allowed, above->value))
        conflict->reason =
            wf_format(s, "conflicts with the other packages: %s requires %s, and the plan has %s",
                      path->domain->name, fault->text, title_of(s, fault->on, above->value));
    else if (above || !in_full)
        conflict->reason = wf_format(s, "requires %s, of which no version fits", fault->text);
    else
        return tell_in_full(s, conflict, self, fault, path);
    return WHEELFIT_OK;
}

/* Each file of a release that has a conflict gets its reason. */
static void give_files_reasons(wf_scope *s, wf_choice *choice)
{
    wf_finding *reasons = wf_alloc(s, choice->conflicts.count * sizeof *reasons);
    for (size_t i = 0; i < choice->conflicts.count; i++)
        reasons[i] = (wf_finding){WF_CODE_DEPENDENCY, choice->conflicts.items[i].reason};
    WF_EACH (rejection, choice->rejected)
        if (rejection->conflict)
            rejection->problems = (wf_findings){&reasons[rejection->conflict - 1], 1, 0};
}

/* A refusal names its conflicts first, since those versions did fit the host. */
static void add_to_problems(wf_scope *s, wf_choice *choice)
{
    wf_findings all = {0};
    const wf_conflict *at = choice->conflicts.items, *end = at + choice->conflicts.count;
    while (at != end && all.count < MOST_SHOWN) {
        const wf_conflict *first = at;
        while (at != end && wf_equal(at->reason, first->reason))
            at++;
        size_t alike = (size_t)(at - first) - 1;
        const char *text = wf_conflict_text(s, first);
        if (alike && first->version)
            text = wf_format(s, "version %s, like %zu more, %s",
                             wf_version_public_text(s, first->version), alike, first->reason);
        wf_findings_add(s, &all, WF_CODE_DEPENDENCY, text);
    }
    if (at != end)
        wf_findings_add(s, &all, WF_CODE_DEPENDENCY,
                        wf_format(s, "older versions have such conflicts too (%td)", end - at));
    WF_EACH (problem, choice->verdict.problems)
        wf_findings_add(s, &all, problem->code, problem->message);
    choice->verdict.problems = all;
}

static int give_reasons(wf_scope *s, wf_choice *choice, wf_search *self, const wf_domain *domain,
                        const supposition *outer)
{
    /* Only a refused root tells several reasons in full, or the text would grow with each level. */
    size_t in_full = choice->action == WF_REFUSE && !outer ? MOST_SHOWN : 1;
    const wf_premise *previous = NULL;
    if (!choice->conflicts.count)
        return WHEELFIT_OK;
    WF_EACH (conflict, choice->conflicts) {
        const supposition path = {outer, domain, conflict->value, outer ? outer->depth + 1 : 1};
        const wf_premise *fault = fault_of(self, &path);
        if (fault && previous && wf_equal(fault->text, previous->text)) {
            conflict->reason = conflict[-1].reason;
        } else {
            WF_TRY(tell(s, conflict, self, fault, &path, in_full > 0));
            in_full -= in_full > 0;
        }
        previous = fault;
    }
    give_files_reasons(s, choice);
    if (choice->action == WF_REFUSE)
        add_to_problems(s, choice);
    return WHEELFIT_OK;
}

int wf_explain_choice(wf_scope *s, wf_choice *choice, wf_search *self)
{
    return give_reasons(s, choice, self, wf_domain_named(self, choice->package->name), NULL);
}

/* A root whose own requirements are at fault explains more than one that is only required. */
static int blame_of(const wf_search *self, const wf_domain *root)
{
    if (!WF_ANY(each, root->state.bounds, !(*each)->by && is_proven(self, *each)))
        return 0;
    bool is_dependent = WF_ANY(each, root->state.own, is_proven(self, *each));
    bool is_required = WF_ANY(each, root->state.bounds, (*each)->by && is_proven(self, *each));
    return 1 + 2 * is_dependent + !is_required;
}

int wf_explain_failure(wf_scope *s, wf_choice **refused, wf_search *self)
{
    const wf_links *roots = &self->decisions->links;
    wf_domain *worst = roots->items[0]->on;
    wf_pubgrub_mark_proof(&self->logic);
    WF_EACH (root, *roots)
        if (blame_of(self, (*root)->on) > blame_of(self, worst))
            worst = (*root)->on;
    WF_TRY(refuse(s, refused, self, worst, NULL));
    return give_reasons(s, *refused, self, worst, NULL);
}
