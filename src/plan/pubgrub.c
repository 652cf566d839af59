#include "plan/pubgrub.h"

/* One narrowing of a variable's values, by a decision or as a conclusion. */
typedef struct wf_assignment {
    wf_variable *variable;
    wf_bitset values;          /* those that are left */
    wf_incompatibility *cause; /* NULL for a decision */
    size_t level, position;
    const struct wf_assignment *previous, *previous_of_variable;
    wf_scope *scope; /* that of its level, which the level's decision owns */
} assignment;

typedef struct wf_watch {
    wf_incompatibility *incompatibility;
    struct wf_watch *next;
} watch;

typedef WF_LIST(wf_variable *) variables;

wf_bitset wf_variable_values(const wf_variable *variable)
{
    return variable->latest ? variable->latest->values : WF_EVERYTHING;
}

wf_bitset wf_variable_undecided_values(const wf_variable *variable)
{
    const assignment *at = variable->latest;
    while (at && at->level)
        at = at->previous_of_variable;
    return at ? at->values : WF_EVERYTHING;
}

static void assign(wf_scope *s, wf_pubgrub *self, wf_variable *variable, wf_bitset values,
                   wf_incompatibility *cause)
{
    size_t position = self->latest ? self->latest->position + 1 : 0;
    self->latest = variable->latest = WF_MAKE(s, assignment, variable, values, cause, self->level,
                                              position, self->latest, variable->latest, s);
}

static void rule_out(wf_pubgrub *self, const wf_term *term, wf_incompatibility *cause)
{
    wf_scope *s = self->latest ? self->latest->scope : self->scope;
    assign(s, self, term->variable,
           wf_bitset_without(s, wf_variable_values(term->variable), term->values), cause);
}

void wf_pubgrub_backtrack(wf_pubgrub *self, size_t level)
{
    while (self->latest && self->latest->level > level) {
        const assignment *last = self->latest;
        self->latest = last->previous;
        last->variable->latest = last->previous_of_variable;
        if (!last->cause)
            wf_scope_close(last->scope);
    }
    self->level = level;
}

static wf_incompatibility *with_room(wf_scope *s, size_t terms)
{
    return WF_MAKE(s, wf_incompatibility, .terms.items = wf_alloc(s, terms * sizeof(wf_term)));
}

/* Two terms of one variable become one, and a term that always holds is left out. */
static void add_term(wf_scope *s, wf_terms *terms, wf_term term)
{
    wf_term *same = WF_FIRST(each, *terms, each->variable == term.variable);
    if (same)
        same->values = wf_bitset_both(s, same->values, term.values);
    else if (!wf_bitset_is_within(WF_EVERYTHING, term.values))
        terms->items[terms->count++] = term;
}

static void remember(wf_pubgrub *self, wf_incompatibility *incompatibility)
{
    WF_EACH (term, incompatibility->terms)
        term->variable->watches =
            WF_MAKE(self->scope, watch, incompatibility, term->variable->watches);
}

wf_incompatibility *wf_pubgrub_add(wf_pubgrub *self, const wf_terms *terms)
{
    wf_scope *s = self->scope;
    wf_incompatibility *added = with_room(s, terms->count);
    WF_EACH (term, *terms)
        add_term(s, &added->terms,
                 (wf_term){term->variable, wf_bitset_both(s, term->values, WF_EVERYTHING)});
    remember(self, added);
    if (!added->terms.count)
        self->failure = added;
    return added;
}

/* If `a` rules out some values of the pivot and `b` others, together they rule out both. */
static wf_incompatibility *combine(wf_scope *s, wf_incompatibility *a, wf_incompatibility *b,
                                   wf_variable *pivot)
{
    wf_incompatibility *both = with_room(s, a->terms.count + b->terms.count - 1);
    wf_bitset ruled_out = {0};
    both->causes[0] = a;
    both->causes[1] = b;
    for (size_t i = 0; i < WF_COUNT(both->causes); i++)
        WF_EACH (term, both->causes[i]->terms) {
            if (term->variable == pivot)
                ruled_out = wf_bitset_either(s, ruled_out, term->values);
            else
                add_term(s, &both->terms, *term);
        }
    add_term(s, &both->terms, (wf_term){pivot, ruled_out});
    return both;
}

/* The first assignment after which the term held. It must hold now. */
static const assignment *satisfier_of(const wf_term *term)
{
    const assignment *at = term->variable->latest;
    while (at->previous_of_variable &&
           wf_bitset_is_within(at->previous_of_variable->values, term->values))
        at = at->previous_of_variable;
    return at;
}

/*
 * All the terms of `conflict` hold. It is combined with the cause of its latest term until only one
 * term dates from the latest decision involved. That decision is taken back, and that term is ruled
 * out. Returns its variable, or NULL if no decision is to blame.
 */
static wf_variable *learn_from(wf_pubgrub *self, wf_incompatibility *conflict)
{
    for (bool is_new = false; conflict->terms.count; is_new = true) {
        const wf_term *last = conflict->terms.items;
        const assignment *latest = satisfier_of(last);
        size_t others_level = 0;
        for (size_t i = 1; i < conflict->terms.count; i++) {
            const assignment *other = satisfier_of(&conflict->terms.items[i]);
            others_level = WF_MAX(others_level, WF_MIN(other->level, latest->level));
            if (other->position > latest->position) {
                latest = other;
                last = &conflict->terms.items[i];
            }
        }
        if (others_level < latest->level) {
            if (is_new)
                remember(self, conflict);
            wf_pubgrub_backtrack(self, others_level);
            rule_out(self, last, conflict);
            return last->variable;
        }
        conflict = combine(self->scope, conflict, latest->cause, last->variable);
    }
    self->failure = conflict;
    return NULL;
}

typedef enum {
    BROKEN,       /* all its terms hold */
    NEARLY,       /* all hold but one, which may yet */
    UNDETERMINED, /* more than one is open */
    AVOIDED,      /* one cannot hold, as things stand */
    OBSOLETE,     /* one cannot hold, whatever is decided */
} standing;

/* `open` is set to the term that is still open, if there is one alone. */
static standing standing_of(const wf_term **open, const wf_incompatibility *incompatibility)
{
    *open = NULL;
    WF_EACH (term, incompatibility->terms) {
        const assignment *latest = term->variable->latest;
        if (latest && !wf_bitset_meets(latest->values, term->values))
            return latest->level ? AVOIDED : OBSOLETE;
        if (latest && wf_bitset_is_within(latest->values, term->values))
            continue;
        if (*open)
            return UNDETERMINED;
        *open = term;
    }
    return *open ? NEARLY : BROKEN;
}

/* Adds to `changed` each variable that the incompatibilities of this one narrow. */
static void draw_conclusions(wf_scope *s, variables *changed, wf_pubgrub *self,
                             wf_variable *variable)
{
    for (watch **at = &variable->watches; *at && !self->failure;) {
        watch *current = *at;
        const wf_term *open;
        wf_variable *narrowed = NULL;
        standing found = standing_of(&open, current->incompatibility);
        if (found == OBSOLETE) {
            *at = current->next;
            continue;
        }
        at = &current->next;
        if (found == NEARLY) {
            rule_out(self, open, current->incompatibility);
            narrowed = open->variable;
        } else if (found == BROKEN) {
            narrowed = learn_from(self, current->incompatibility);
        }
        if (narrowed && !narrowed->is_queued) {
            narrowed->is_queued = true;
            WF_PUSH(s, changed, narrowed);
        }
    }
}

void wf_pubgrub_propagate(wf_pubgrub *self, wf_variable *variable)
{
    WF_SCOPE(s, self->scope);
    variables changed = {0};
    WF_PUSH(s, &changed, variable);
    for (size_t next = 0; next < changed.count; next++) {
        changed.items[next]->is_queued = false;
        draw_conclusions(s, &changed, self, changed.items[next]);
    }
}

void wf_pubgrub_decide(wf_pubgrub *self, wf_variable *variable, size_t value)
{
    wf_scope *s = wf_scope_open(self->scope);
    self->level++;
    assign(s, self, variable, wf_bitset_of(s, value), NULL);
    wf_pubgrub_propagate(self, variable);
}

void wf_pubgrub_mark_proof(wf_pubgrub *self)
{
    WF_SCOPE(s, self->scope);
    WF_LIST(wf_incompatibility *) found = {0};
    self->proofs++;
    WF_PUSH(s, &found, self->failure);
    for (const assignment *at = self->latest; at && !self->failure; at = at->previous)
        WF_PUSH(s, &found, at->cause);
    for (size_t i = 0; i < found.count; i++) {
        wf_incompatibility *next = found.items[i];
        if (!next || next->proof == self->proofs)
            continue;
        next->proof = self->proofs;
        WF_PUSH(s, &found, next->causes[0]);
        WF_PUSH(s, &found, next->causes[1]);
    }
}
