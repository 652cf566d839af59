#include "prune/syntax.h"

const wf_token *wf_past_angles(const wf_token *token)
{
    if (token->mark != '<')
        return wf_past(token);
    for (size_t depth = 0;; token = wf_past(token)) {
        /* After `operator`, a `>` would close nothing. */
        if (!token->mark || wf_is_mark(token, ";)]}") || wf_is_word(token, WF_WORD_OPERATOR))
            return NULL;
        if (token->mark == '<' && token[-1].name)
            depth++;
        else if (token->mark == '>' && --depth == 0)
            return token + 1;
    }
}

const wf_token *wf_past_name(const wf_token *name)
{
    return name[1].mark == '<' ? wf_past_angles(name + 1) : name + 1;
}

const wf_token *wf_item_end(const wf_token *token)
{
    while (token && token->mark && !wf_is_mark(token, ",>)"))
        token = wf_past_angles(token);
    return token && token->mark ? token : NULL;
}

bool wf_may_be_left_out(const wf_token *parameter)
{
    const wf_token *end = wf_item_end(parameter);
    for (; end && parameter < end; parameter++)
        if (parameter->mark == '=' || parameter->mark == WF_ELLIPSIS)
            return true;
    return !end;
}

/*
 * The `requires` that starts a clause may be followed by the same brackets as the one that starts
 * an expression, but they are then a condition and a function's body.
 */
static const wf_token *past_requirement(const wf_token *word)
{
    bool is_expression = wf_is_word(word - 1, WF_WORD_REQUIRES) ||
                         (word[-1].mark == WF_LOGIC && word[-2].mark == '>');
    const wf_token *brace = word[1].mark == '(' ? wf_past(word + 1) : word + 1;
    return is_expression && brace->mark == '{' ? wf_past(brace) : word;
}

const wf_token *wf_past_annotation(const wf_token *token)
{
    if (wf_is_word(token, WF_WORD_REQUIRES))
        return past_requirement(token);
    if (wf_is_word(token, WF_WORD_CALLED) && token[1].mark == '(')
        return wf_past(token + 1);
    return token->mark == '[' && token[1].mark == '[' ? wf_past(token) : token;
}

const wf_token *wf_past_initialiser(const wf_token *token)
{
    while (token->mark != ';') {
        if (wf_ends_scope(token) || token->mark == ',')
            return NULL;
        const wf_token *next = token[-1].name ? wf_past_angles(token) : NULL;
        token = next ? next : wf_past(token);
    }
    return token + 1;
}

wf_function_tail wf_function_tail_read(const wf_token *at)
{
    wf_function_tail tail = {0};
    /* Names and brackets may stand only in a return type, a constraint or members' initialisers. */
    bool may_have_names = false, has_initialisers = false;
    while (at && !wf_is_mark(at, ";=")) {
        if (wf_past_annotation(at) != at) {
            at = wf_past_annotation(at);
            continue;
        }
        if (at->mark == '{' && !(has_initialisers && (at[-1].name || at[-1].mark == '>')))
            return (wf_function_tail){wf_past(at), at, tail.overrides};
        bool overrides = wf_is_spelled(at, "override") || wf_is_spelled(at, "final");
        bool is_stray = !may_have_names && ((wf_is_name(at) && !overrides) || at->to_close ||
                                            at->mark == '>' || wf_is_word(at, WF_WORD_STATEMENT));
        bool is_constraint = wf_is_word(at, WF_WORD_REQUIRES);
        if (wf_ends_scope(at) || wf_is_mark(at, ")]") || is_stray || wf_is_spelled(at, "try") ||
            (at->mark == ',' && !has_initialisers) || (is_constraint && at[-1].mark == WF_LOGIC))
            return tail;
        tail.overrides |= overrides;
        has_initialisers |= at->mark == ':';
        may_have_names |= has_initialisers || is_constraint || at->mark == WF_ARROW;
        at = at[-1].name ? wf_past_angles(at) : wf_past(at);
    }
    tail.end = at ? wf_past_initialiser(at) : NULL;
    return tail;
}

const wf_token *wf_namespace_brace(const wf_token *token)
{
    if (wf_is_word(token, WF_WORD_EXTERN) && token[1].mark == WF_LITERAL)
        return token[2].mark == '{' ? token + 2 : NULL;
    if (!wf_is_word(token + wf_is_word(token, WF_WORD_INLINE), WF_WORD_NAMESPACE))
        return NULL;
    while (token->mark && !wf_is_mark(token, ";{}"))
        token = wf_past(token);
    return token->mark == '{' ? token : NULL;
}

bool wf_has_word(const wf_token *first, const wf_token *end, unsigned words)
{
    while (first < end && !wf_is_word(first, words))
        first++;
    return first < end;
}

bool wf_has_attribute(const wf_token *first, const wf_token *end, const char *const *patterns)
{
    for (const wf_token *open = first; open < end; open = wf_past(open)) {
        if (!wf_is_word(open - 1, WF_WORD_ATTRIBUTE) && (open->mark != '[' || open[1].mark != '['))
            continue;
        for (const wf_token *at = open; at < wf_past(open); at++)
            if (at->name && wf_matches_any(at->name->text, patterns))
                return true;
    }
    return false;
}

/* `for (auto x : xs)` and `if (auto x = f())` declare variables. */
static bool is_auto_parameter(const wf_token *token)
{
    if (!wf_is_word(token, WF_WORD_AUTO))
        return false;
    const wf_token *before = token - 1 - wf_is_word(token - 1, WF_WORD_CONST);
    return before->mark == ',' || (before->mark == '(' && !wf_is_spelled(before - 1, "for") &&
                                   !wf_is_spelled(before - 1, "if"));
}

bool wf_has_template(const wf_token *first, const wf_token *end)
{
    for (const wf_token *at = first; at < end; at++)
        if (wf_is_word(at, WF_WORD_TEMPLATE) || (at->mark == '<' && at[-1].mark == ']') ||
            is_auto_parameter(at))
            return true;
    return false;
}

bool wf_has_derived_class(const wf_token *first, const wf_token *end)
{
    for (const wf_token *at = first; at < end; at++) {
        if (!wf_is_word(at, WF_WORD_CLASS))
            continue;
        const wf_token *after = at + 1;
        while (wf_is_name(after) || wf_past_annotation(after) != after)
            after = wf_is_name(after) ? after + 1 : wf_past_annotation(after);
        if (after->mark == ':')
            return true;
    }
    return false;
}
