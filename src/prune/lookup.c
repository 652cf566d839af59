#include "prune/lookup.h"

/* The compiler looks these up by itself, as for a loop over a range, a braced list or `<=>`. */
static const char implied_names[] =
    "begin end get initializer_list tuple_size tuple_element type_info bad_alloc bad_cast "
    "bad_array_new_length bad_typeid terminate align_val_t nothrow_t destroying_delete_t "
    "strong_ordering weak_ordering partial_ordering __impl";

/* One place where a name is spelled, and what the tokens around it allow it to be. */
typedef struct {
    const wf_token *horizon;
    const wf_token *bare_name; /* if it is one. Even in a template it finds no later function */
    const wf_token *qualified_name; /* if it is one */
    wf_namespaces seen;
    size_t space;
    bool may_be_member, may_be_function, may_be_method;
    bool is_bare_call;         /* such a call also searches the namespaces of its arguments */
    bool may_declare_function; /* it stands in fixed text, and the body is elsewhere */
    bool may_be_virtual;
    bool may_be_address; /* it is not called, so it may be a pointer to a function */
    bool has_no_arguments;
    bool may_define_class;
    bool is_only_passed; /* the type of a pointer or reference parameter, with no body to use it */
    bool is_deduced;     /* from the argument, which is therefore not converted */
} use;

static bool is_friend(const wf_declaration *declaration)
{
    return declaration->place == WF_IN_CLASS && !declaration->class_name;
}

/* A specialisation counts where its template is instantiated, which may be at the unit's end. */
static bool may_serve_earlier_use(const wf_declaration *declaration)
{
    return declaration->is_specialisation ||
           (declaration->kind == WF_VALUE &&
            (declaration->head_end != declaration->first || declaration->place == WF_FROM_OUTSIDE));
}

static bool may_redeclare(const use *self, const wf_declaration *function)
{
    if (function->place == WF_IN_NAMESPACE)
        return function->name->space == self->space;
    return function->place == WF_FROM_OUTSIDE || self->may_be_virtual;
}

/* Whether the use is of the right form and in the right place, whatever the namespaces. */
static bool may_fit(const use *self, const wf_declaration *declaration)
{
    bool is_function = declaration->kind == WF_FUNCTION && !declaration->is_import;
    if (declaration->first > self->horizon && !may_serve_earlier_use(declaration))
        return false;
    /* The forward declaration is enough, unless an argument may be turned into the class. */
    if (self->is_only_passed && declaration->has_forward &&
        (self->is_deduced || !declaration->has_conversion))
        return false;
    if (is_function && (!self->may_be_function || declaration->place == WF_FROM_OUTSIDE))
        return false;
    if (is_friend(declaration) && declaration->kind == WF_TYPE)
        return self->may_define_class;
    return declaration->place != WF_IN_CLASS || ((self->may_be_member || is_friend(declaration)) &&
                                                 (self->may_be_method || !declaration->is_method));
}

static void extend_reach(wf_declaration *declaration, const wf_token *horizon)
{
    if (!declaration->reach || horizon > declaration->reach)
        declaration->reach = horizon;
}

static void mark_named(wf_declaration *declaration, const wf_token *horizon)
{
    declaration->is_named = true;
    extend_reach(declaration, horizon);
}

static void mark_addressed(wf_declaration *declaration)
{
    if (declaration->kind != WF_FUNCTION || declaration->is_addressed)
        return;
    declaration->is_addressed = true;
    declaration->followed_reach = NULL;
}

static bool is_called(const wf_token *name)
{
    const wf_token *after = wf_past_name(name);
    return after && after->mark == '(';
}

static bool is_in_sight(const use *self, const wf_declaration *declaration)
{
    bool is_later_function = declaration->kind == WF_FUNCTION && self->bare_name &&
                             declaration->first > self->bare_name &&
                             !declaration->is_specialisation;
    return declaration->place != WF_IN_NAMESPACE ||
           (wf_namespaces_have(&self->seen, declaration->name->space) && !is_later_function);
}

static bool needs_argument(const wf_declaration *method)
{
    const wf_token *open = method->name + 1;
    return method->is_method && open->mark == '(' && open->to_close > 2 &&
           !wf_may_be_left_out(open + 1);
}

/* Returns whether the use may mean the declaration, without the help of its arguments. */
static bool mark_if_meant(const use *self, wf_declaration *declaration)
{
    bool is_function = declaration->kind == WF_FUNCTION, fits = may_fit(self, declaration);
    if (fits && self->has_no_arguments && needs_argument(declaration)) {
        declaration->is_unlikely = true;
        return false;
    }
    bool is_meant = fits && is_in_sight(self, declaration);
    is_meant |= is_function && !declaration->is_import && self->may_declare_function &&
                may_redeclare(self, declaration);
    declaration->is_candidate |=
        fits && is_function && self->is_bare_call && declaration->place == WF_IN_NAMESPACE;
    if (is_meant || (declaration->is_candidate && self->is_bare_call))
        extend_reach(declaration, self->horizon);
    if (is_meant && self->qualified_name &&
        (!declaration->qualified_use || self->qualified_name < declaration->qualified_use))
        declaration->qualified_use = self->qualified_name;
    if (is_meant && self->may_be_address)
        mark_addressed(declaration);
    declaration->is_named |= is_meant;
    declaration->is_present |= is_meant && !self->is_only_passed;
    return is_meant;
}

/* No later use can add to one that sees the whole unit, unless it takes a function's address. */
static void mark_meanings(const use *self, wf_name *name)
{
    bool is_fullest_use = self->horizon->mark == WF_END && !self->is_only_passed;
    WF_KEEP_IF(each, name->waiting,
               !mark_if_meant(self, *each) || !is_fullest_use ||
                   ((*each)->kind == WF_FUNCTION && !(*each)->is_addressed));
}

/* A method is called, or else named after a class, as in `&Tensor::size` or `using Base::size`. */
static bool may_be_method(const wf_token *token)
{
    const wf_token *start = token, *after = token + 1;
    while (after->mark == ')')
        after++;
    if (token[1].mark == '<' || after->mark == '(')
        return true;
    if (token[-1].mark != WF_COLONS)
        return false;
    while (start->mark && !wf_is_mark(start, "&;{}") && !wf_is_word(start, WF_WORD_USING))
        start--;
    return start->mark == '&' ||
           (start->name && token[1].mark != WF_COLONS && start[2].mark != '=');
}

/* A bare name in a class that has members of that name means nothing else. */
static bool mark_own_members(const wf_token *token, const wf_declaration *owner)
{
    bool has_any = false;
    bool is_type =
        token[1].mark == WF_COLONS || wf_is_word(token - 1, WF_WORD_CLASS | WF_WORD_ENUM);
    if (!owner->class_body || token <= owner->name || owner->has_derived_class)
        return false;
    WF_EACH (each, token->name->declarations)
        if ((*each)->class_body == owner->class_body && !is_friend(*each) && *each != owner &&
            !(*each)->is_import) {
            if (!(*each)->is_method || may_be_method(token))
                mark_named(*each, owner->horizon);
            if (!is_called(token))
                mark_addressed(*each);
            has_any |= !is_type || (*each)->kind != WF_FUNCTION;
        }
    return has_any;
}

static bool is_only_passed(const wf_token *token, const wf_declaration *owner)
{
    if (owner->kind != WF_FUNCTION && owner->kind != WF_OPERATOR)
        return false;
    const wf_token *after = wf_past_name(token);
    return (owner->is_hollow || owner->end[-1].mark == ';') && token > owner->name && after &&
           wf_is_mark(after, "*&");
}

/* The system's structs derive from no library's class, so only their calls count. */
static bool may_stand_in_class(const wf_token *token, const wf_declaration *owner)
{
    return owner->place != WF_IN_NAMESPACE || owner->kind == WF_TYPE || token->sees_all ||
           owner->has_derived_class ||
           (owner->is_unclear && (token->origin != WF_SYSTEM || token[1].mark == '('));
}

/* To declare a name is not to use another of the same spelling. */
static bool only_declares(const wf_token *token, const wf_declaration *owner)
{
    if (token != owner->name || owner->kind == WF_FIXED || owner->is_import ||
        owner->is_specialisation)
        return false;
    if (owner->place == WF_IN_CLASS)
        return token[-1].mark != WF_COLONS;
    return owner->place == WF_IN_NAMESPACE || owner->kind == WF_FUNCTION;
}

/* The class in `int Class::f() {}` may have been brought here from any namespace. */
static bool has_foreign_class(const wf_declaration *member)
{
    const wf_token *name = member->outer_class;
    return name && !WF_ANY(each, name->name->declarations,
                           (*each)->kind == WF_TYPE && (*each)->name->space == name->space);
}

void wf_look_up(const wf_tokens *tokens, const wf_token *token, const wf_declaration *owner)
{
    const wf_token *before = token - 1 - wf_is_word(token - 1, WF_WORD_TEMPLATE);
    /* An arrow may also stand before a function's return type. */
    bool is_member = before->mark == '.' || (before->mark == WF_ARROW && token[1].mark == '(');
    bool is_qualified = before->mark == WF_COLONS, is_bare = !is_member && !is_qualified;
    token->name->has_arguments |= token[1].mark == '<';
    if (!token->name->waiting.count || only_declares(token, owner) ||
        (is_bare && before->mark != WF_ARROW && before->mark != WF_LITERAL &&
         mark_own_members(token, owner)))
        return;
    use found = {
        .horizon = owner->horizon,
        .bare_name = is_bare && token != owner->name ? token : NULL,
        .qualified_name = is_qualified ? token : NULL,
        .space = token->space,
        .may_be_member = is_member || before->mark == WF_ARROW || may_stand_in_class(token, owner),
        .may_be_function = token[1].mark != WF_COLONS,
        .may_be_method = may_be_method(token),
        .is_bare_call = is_bare && !token->is_local && wf_is_mark(token + 1, "(<"),
        .may_declare_function =
            is_bare && owner->kind == WF_FIXED && token->origin == WF_LIBRARY &&
            (token == owner->name || (owner->is_unclear && wf_is_mark(token + 1, "(;,"))),
        .may_be_virtual = owner->is_virtual,
        .may_be_address = !owner->is_import && !is_called(token),
        .has_no_arguments = token[1].mark == '(' && token[1].to_close == 1 && token != owner->name,
        .may_define_class = owner->is_unclear && owner->place == WF_IN_NAMESPACE && !is_member &&
                            wf_is_mark(token + 1, "{:<"),
        .is_only_passed = is_only_passed(token, owner),
        .is_deduced = token[1].mark == '<' && wf_is_template_parameter(owner, token + 2) &&
                      token[3].mark == '>',
    };
    if (is_qualified)
        found.may_be_member = !wf_is_only_namespace(before[-1].name);
    if (!is_member)
        found.seen = wf_namespaces_seen_by(tokens, token);
    if (is_bare && !token->is_local && has_foreign_class(owner))
        memset(&found.seen, 0xff, sizeof found.seen);
    mark_meanings(&found, token->name);
}

/* Whether `other`, of the same name, may declare, define or override the same function. */
static bool may_be_same_function(const wf_declaration *function, const wf_declaration *other)
{
    const wf_name *own = function->class_name, *others = other->class_name;
    bool is_outside = function->place == WF_FROM_OUTSIDE;
    /* A qualifier that is not known as a class may be an alias for one, or a namespace. */
    if (other->place == WF_FROM_OUTSIDE && !is_outside)
        return !others || others == own || others->is_value || !others->is_type ||
               (others->spaces && !own);
    if (other->place == WF_IN_CLASS && others)
        return function->is_virtual || (is_outside && (others == own || !own || !own->is_type));
    if (is_outside && (!own || own->spaces))
        return true;
    return function->end[-1].mark == ';' && !own && other->name->space == function->name->space;
}

void wf_look_up_relatives(const wf_declaration *declaration)
{
    if (!declaration->name)
        return;
    WF_EACH (each, declaration->name->name->declarations) {
        wf_declaration *other = *each;
        bool is_deduction_guide = declaration->kind == WF_TYPE && other->kind == WF_FUNCTION &&
                                  !other->is_import && other->place == declaration->place &&
                                  other->name->space == declaration->name->space;
        other->is_named |= is_deduction_guide;
        if (other->kind == declaration->kind && !other->is_named)
            other->is_named = is_friend(other) || (declaration->kind == WF_FUNCTION &&
                                                   may_be_same_function(declaration, other));
    }
}

/* Of a parameter's classes, only those count into which an argument may be turned. */
static void mark_later_types(const wf_tokens *tokens, const wf_token *token, const wf_token *reach,
                             bool is_given_out)
{
    wf_namespaces seen = wf_namespaces_seen_by(tokens, token);
    WF_EACH (each, token->name->declarations) {
        wf_declaration *other = *each;
        if (other->first >= reach ||
            (other->place == WF_IN_NAMESPACE && !wf_namespaces_have(&seen, other->name->space)))
            continue;
        if (other->kind != WF_TYPE
                ? is_given_out && other->is_kept
                : other->place != WF_IN_CLASS && (is_given_out || other->has_conversion))
            mark_named(other, reach);
    }
}

bool wf_look_up_later_types(const wf_tokens *tokens, wf_declaration *declaration)
{
    const wf_token *reach = declaration->reach, *name = declaration->name;
    if (reach == declaration->followed_reach)
        return false;
    declaration->followed_reach = reach;
    if (declaration->kind == WF_TYPE ||
        (!declaration->is_addressed && reach <= declaration->horizon))
        return true;
    /* A function gives out only the type before its name, unless that is `auto` or the function
     * itself is passed on. A conversion, such as `operator Type`, has its type after that word. */
    bool is_function =
        declaration->kind == WF_FUNCTION ||
        (declaration->kind == WF_OPERATOR && !name[1].name && name[1].mark != WF_COLONS);
    bool has_own_name = !declaration->is_import, is_given_out = true;
    for (const wf_token *at = declaration->first; at < declaration->end; at++) {
        if (at == name && has_own_name && is_function)
            is_given_out = declaration->is_addressed ||
                           wf_has_word(declaration->head_end, name, WF_WORD_AUTO) ||
                           name[-1].mark == ')';
        if (at->mark == '{' && (!is_given_out || at == declaration->body))
            break;
        if (wf_is_name(at) && !(at == name && has_own_name))
            mark_later_types(tokens, at, reach, is_given_out);
    }
    return true;
}

static bool is_plain_type(const wf_declaration *declaration)
{
    return declaration->kind == WF_TYPE && declaration->place == WF_IN_NAMESPACE &&
           !declaration->is_specialisation;
}

static void list_under(wf_scope *s, wf_name *name, wf_declaration *declaration)
{
    if (is_plain_type(declaration) && wf_has_class_body(declaration))
        declaration->has_forward |= WF_ANY(other, name->declarations,
                                           is_plain_type(*other) && !wf_has_class_body(*other) &&
                                               (*other)->name->space == declaration->name->space);
    WF_PUSH(s, &name->declarations, declaration);
    WF_PUSH(s, &name->waiting, declaration);
}

void wf_lookup_begin(wf_scope *s, wf_tokens *tokens, wf_declaration *unit)
{
    for (wf_declaration *each = unit + 1; each <= unit + unit->member_count; each++) {
        if (!each->name)
            continue;
        list_under(s, each->name->name, each);
        for (const wf_token *at = each->name; each->has_bare_values && at < each->end; at++)
            if (wf_is_name(at) && wf_is_mark(at - 1, "{,"))
                list_under(s, at->name, each);
    }
    const wf_namespaces *standard = wf_name_of(s, tokens, wf_bytes_of("std"))->spaces;
    use implied = {unit->end, .may_be_member = true, .may_be_function = true, .may_be_method = true,
                   .is_bare_call = true};
    if (standard)
        implied.seen = *standard;
    WF_EACH (spelling, wf_split(s, implied_names, " "))
        mark_meanings(&implied, wf_name_of(s, tokens, wf_bytes_of(*spelling)));
    /* A pragma makes no tokens, so its names could be anything in any namespace. */
    memset(&implied.seen, 0xff, sizeof implied.seen);
    WF_EACH (name, tokens->in_pragmas)
        mark_meanings(&implied, *name);
}
