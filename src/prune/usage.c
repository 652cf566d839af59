#include "prune/usage.h"

#include "prune/absence.h"
#include "prune/lookup.h"

typedef struct {
    const wf_tokens *tokens;
    wf_absence absence;
    wf_namespaces inhabited; /* those that have a type, and so are searched for its functions */
    wf_namespaces operated;  /* those that are in sight of an operator's use */
} usage;

/* A literal may have a suffix, which calls an operator. */
static bool may_call_operator(const wf_token *token)
{
    if (token->mark >= WF_LOGIC)
        return !wf_is_mark(token, "(){}[];=.:");
    return token->mark == WF_LITERAL || wf_is_word(token, WF_WORD_OPERATOR);
}

static void use_tokens(usage *self, const wf_declaration *owner, const wf_token *at,
                       const wf_token *end)
{
    for (; at < end; at++) {
        self->absence.has_wildcard |= wf_is_wildcard(at);
        if (wf_is_name(at) && !at->names_namespace) {
            wf_look_up(self->tokens, at, owner);
        } else if (at >= owner->head_end && may_call_operator(at)) {
            bool is_qualified = at[-1].mark == WF_COLONS;
            if (is_qualified || at->sees_all || !wf_namespaces_have(&self->operated, at->space)) {
                wf_namespaces seen = wf_namespaces_seen_by(self->tokens, at);
                wf_namespaces_add(&self->operated, &seen);
            }
        }
    }
}

/* Its members are left to be kept or dropped on their own. */
static void keep(usage *self, wf_declaration *declaration)
{
    const wf_token *at = declaration->first;
    declaration->is_kept = true;
    declaration->is_hollow = declaration->body && !self->absence.is_guessing;
    /* A function's body may have a lambda or a class, which belongs to the same namespace. */
    if (declaration->kind == WF_TYPE || declaration->is_unclear ||
        (!declaration->is_hollow &&
         (declaration->end[-1].mark == '}' || declaration->end[-2].mark == '}')))
        wf_namespaces_add_one(&self->inhabited, at->space);
    /* Nothing names an operator, so it may be used as late as the end of the unit. */
    if (declaration->kind == WF_OPERATOR)
        declaration->reach = self->tokens->all.items + self->tokens->all.count - 1;
    wf_look_up_relatives(declaration);
    for (const wf_declaration *member = declaration + 1;
         member <= declaration + declaration->member_count; member += member->member_count + 1) {
        use_tokens(self, declaration, at, member->first);
        at = member->end;
    }
    use_tokens(self, declaration, at,
               declaration->is_hollow ? declaration->body : declaration->end);
}

/* A function that a call finds through its arguments is nearly always one for such a type. */
static bool takes_type_of_own_namespace(const wf_declaration *function)
{
    const wf_token *open = function->arguments;
    for (const wf_token *at = open; open && at < wf_past(open); at++)
        if (wf_is_name(at) && WF_ANY(type, at->name->declarations,
                                     (*type)->is_kept && (*type)->kind != WF_FUNCTION &&
                                         (*type)->place == WF_IN_NAMESPACE &&
                                         (*type)->name->space == function->name->space))
            return true;
    return !open;
}

/* An assertion may check the build's flags, so it stays unless it is about what has gone. */
static bool asserts_on_absent_type(const usage *self, const wf_declaration *assertion)
{
    for (const wf_token *at = assertion->name; at < assertion->end; at++)
        if (wf_is_absent_type(&self->absence, at))
            return true;
    return false;
}

static bool may_be_used(const usage *self, const wf_declaration *declaration)
{
    if (declaration->kind == WF_FIXED)
        return true;
    const wf_token *name = declaration->name;
    bool is_inhabited = wf_namespaces_have(&self->inhabited, name->space);
    if (declaration->kind == WF_OPERATOR)
        return declaration->place != WF_IN_NAMESPACE || is_inhabited ||
               wf_namespaces_have(&self->operated, name->space);
    if (declaration->kind == WF_ASSERTION)
        return is_inhabited && !asserts_on_absent_type(self, declaration);
    if (declaration->is_named || (declaration->may_be_variable && !name->name->is_function))
        return true;
    if (declaration->is_unlikely)
        return !self->absence.is_guessing;
    return declaration->is_candidate && is_inhabited &&
           (!self->absence.is_guessing || takes_type_of_own_namespace(declaration));
}

/* `space::f` must find some function, even if each of them is for an absent type. */
static bool is_last_resort(const usage *self, const wf_declaration *function)
{
    const wf_token *use = function->qualified_use;
    if (self->absence.is_guessing || function->kind != WF_FUNCTION ||
        function->place != WF_IN_NAMESPACE || !use || function->first > use)
        return false;
    wf_namespaces seen = wf_namespaces_seen_by(self->tokens, use);
    return !WF_ANY(other, use->name->declarations,
                   (*other)->is_kept && (*other)->place == WF_IN_NAMESPACE &&
                       (*other)->end <= use && wf_namespaces_have(&seen, (*other)->name->space));
}

/* Returns whether anything has changed, which may call for more. */
static bool keep_more(usage *self, wf_declaration *unit)
{
    bool has_changed = false;
    for (wf_declaration *each = unit + 1; each <= unit + unit->member_count; each++) {
        if (!each->is_kept && may_be_used(self, each) &&
            (!wf_needs_absent_type(&self->absence, each) || is_last_resort(self, each))) {
            keep(self, each);
            has_changed = true;
        }
        if (each->is_kept)
            has_changed |= wf_look_up_later_types(self->tokens, each);
        else
            each += each->member_count;
    }
    return has_changed;
}

void wf_keep_what_is_used(wf_scope *s, wf_tokens *tokens, wf_declaration *unit)
{
    usage self = {tokens, .absence = {tokens, .is_guessing = true}};
    wf_lookup_begin(s, tokens, unit);
    keep(&self, unit);
    while (keep_more(&self, unit))
        continue;
    self.absence.is_guessing = false;
    while (keep_more(&self, unit))
        continue;
}
