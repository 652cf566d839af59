#include "prune/absence.h"

/* What the program has of the library's class or enum that a token names. */
typedef struct {
    bool is_known; /* the token can name nothing else */
    bool is_declared, is_defined, has_conversion;
} presence;

static presence presence_of(const wf_absence *self, const wf_token *token)
{
    presence found = {0};
    if (!wf_is_name(token) || token->name->spaces)
        return found;
    wf_namespaces seen = wf_namespaces_seen_by(self->tokens, token);
    WF_EACH (each, token->name->declarations) {
        const wf_declaration *other = *each;
        if (other->place == WF_IN_CLASS || other->kind == WF_FUNCTION ||
            !wf_namespaces_have(&seen, other->name->space))
            continue;
        /* An alias may stand for any type, and an enum's value is none. */
        if (!self->is_guessing && (other->kind != WF_TYPE || other->name->name != token->name))
            return (presence){0};
        bool is_alias = other->kind == WF_VALUE;
        bool is_defined = other->is_kept && (is_alias || wf_has_class_body(other));
        found.is_known = true;
        found.is_declared |= (other->is_present || is_defined) && !other->is_specialisation;
        found.is_defined |= is_defined;
        found.has_conversion |= other->has_conversion || is_alias;
    }
    if (self->is_guessing)
        found.is_declared = found.is_defined;
    found.is_known &= !wf_namespaces_overlap(&seen, &token->name->fixed_in);
    return found;
}

bool wf_is_absent_type(const wf_absence *self, const wf_token *token)
{
    presence type = presence_of(self, token);
    return type.is_known && !type.is_declared;
}

bool wf_is_wildcard(const wf_token *token)
{
    if (!wf_is_word(token, WF_WORD_OPERATOR) || token[-1].mark == WF_COLONS ||
        token[-1].mark == '.')
        return false;
    const wf_token *type = token + 1 + wf_is_word(token + 1, WF_WORD_CONST), *first = token;
    while (first->mark && !wf_is_mark(first, ";{}"))
        first--;
    return type->is_local && type[1].mark != '*' && wf_has_word(first, token, WF_WORD_TEMPLATE) &&
           !wf_has_word(first, token, WF_WORD_EXPLICIT);
}

/* Whether a value of another type can match a parameter of this one. */
static bool takes_conversions(const wf_absence *self, const wf_declaration *function,
                              const wf_token *type, bool is_const)
{
    const wf_token *after = wf_past_name(type);
    bool has_conversion = presence_of(self, type).has_conversion;
    if (self->has_wildcard && !self->is_guessing)
        return true;
    if (after->mark == '&' && !is_const)
        return false;
    if (self->is_guessing &&
        (function->kind == WF_OPERATOR || !function->is_named || !has_conversion))
        return false;
    /* No value is converted in order to deduce a template's parameter from it. */
    if (type[1].mark == '<' && wf_is_template_parameter(function, type + 2) &&
        (type[3].mark == WF_ELLIPSIS ||
         (wf_is_mark(type + 3, ",>") && !function->name->name->has_arguments)))
        return false;
    /* A function, unlike an operator, can be passed `{1, 2}`. Both can be passed `nullptr`. */
    return function->kind != WF_OPERATOR || after->mark == '*' || has_conversion;
}

/* Many of pybind11's casters are for `enable_if_t<is_base_of_v<Base, T>>`. */
static const wf_token *required_base(const wf_token *type)
{
    if (!wf_is_spelled(type, "enable_if_t") || type[1].mark != '<')
        return NULL;
    const wf_token *condition = wf_past_namespaces(type + 2);
    if (!wf_is_spelled(condition, "is_base_of_v") || condition[1].mark != '<' ||
        wf_past_name(condition) != wf_past_name(type) - 1)
        return NULL;
    const wf_token *base = wf_past_namespaces(condition + 2);
    return base[1].mark == ',' ? base : NULL;
}

static bool is_undefined_class(const wf_absence *self, const wf_token *token)
{
    presence found = presence_of(self, token);
    return found.is_known && !found.is_defined;
}

/* `Outer::Inner` could also be an alias, for a type that the program has. */
static bool is_nested_in_absent_class(const wf_absence *self, const wf_token *outer,
                                      const wf_token *inner)
{
    if (!wf_is_name(inner) || !is_undefined_class(self, outer))
        return false;
    wf_declarations all = inner->name->declarations;
    return WF_ANY(each, all, (*each)->class_name == outer->name) &&
           WF_ALL(each, all, (*each)->class_name != outer->name || (*each)->kind == WF_TYPE);
}

static bool lists_absent_type(const wf_absence *self, const wf_declaration *declaration,
                              const wf_token *open);

/* Whether the parameter or the template argument from `first` to `end` needs an absent type. */
static bool is_absent_item(const wf_absence *self, const wf_declaration *declaration,
                           const wf_token *first, const wf_token *end)
{
    bool is_const = wf_is_word(first, WF_WORD_CONST);
    const wf_token *type = wf_past_namespaces(first + is_const);
    const wf_token *after = wf_is_name(type) ? wf_past_name(type) : NULL;
    if (!after || wf_is_template_parameter(declaration, type))
        return false;
    if (after->mark == WF_COLONS && is_nested_in_absent_class(self, type, after + 1))
        return after + 2 == end && declaration->arguments->mark == '<';
    /* Anything more would make it another type, or give it a default. */
    for (; after < end; after++)
        if (!wf_is_mark(after, "*&") && after->mark != WF_LOGIC && !after->name)
            return false;
    /* An alias such as `Value<T>` may stand for the caller's own type. */
    bool is_dependent_alias = type->name->is_value && !type->name->is_type && type[1].mark == '<' &&
                              wf_is_template_parameter(declaration, type + 2);
    if (declaration->arguments->mark == '(')
        return !is_dependent_alias && wf_is_absent_type(self, type) &&
               !takes_conversions(self, declaration, type, is_const);
    const wf_token *base = required_base(type);
    if (base)
        return wf_is_absent_type(self, base);
    presence found = presence_of(self, type);
    return found.is_known &&
           (!found.is_declared ||
            (type[1].mark == '<' && lists_absent_type(self, declaration, type + 1)));
}

static bool lists_absent_type(const wf_absence *self, const wf_declaration *declaration,
                              const wf_token *open)
{
    while (open && wf_is_mark(open, "(<,")) {
        const wf_token *end = wf_item_end(open + 1);
        if (end && is_absent_item(self, declaration, open + 1, end))
            return true;
        open = end;
    }
    return false;
}

bool wf_needs_absent_type(const wf_absence *self, const wf_declaration *declaration)
{
    return (declaration->outer_class && is_undefined_class(self, declaration->outer_class)) ||
           lists_absent_type(self, declaration, declaration->arguments);
}
