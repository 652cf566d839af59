#include "prune/locals.h"

#include "prune/syntax.h"

enum { DEEPEST_BRACKET = 256 };

static void hide(const wf_token *name, const wf_token *end)
{
    if (!name->name->hidden_until || end > name->name->hidden_until)
        name->name->hidden_until = end;
}

/* A variable hides neither the class in `name::member` or `struct name`, nor a string's suffix. */
static bool is_hidden(const wf_token *token)
{
    return token->name && token->name->hidden_until && token < token->name->hidden_until &&
           token[1].mark != WF_COLONS && token[-1].mark != WF_LITERAL &&
           !wf_is_word(token - 1, WF_WORD_CLASS | WF_WORD_ENUM);
}

static const wf_token *past_type_name(const wf_token *at)
{
    do {
        at += at->mark == WF_COLONS;
        at = wf_is_name(at) ? wf_past_name(at) : NULL;
    } while (at && at->mark == WF_COLONS);
    return at;
}

/* Returns the variable or the alias whose declaration starts here, or NULL. */
static const wf_token *declared_name(const wf_token *at, bool is_statement)
{
    const unsigned types = WF_WORD_BUILT_IN | WF_WORD_AUTO;
    const unsigned qualifiers = WF_WORD_CONST | WF_WORD_CONSTEXPR | WF_WORD_QUALIFIER;
    if (wf_is_word(at, WF_WORD_USING))
        return wf_is_name(at + 1) && at[2].mark == '=' ? at + 1 : NULL;
    unsigned words = 0;
    for (; wf_is_word(at, types | qualifiers | WF_WORD_STATIC); at++)
        words |= at->name->word;
    if (!(words & types) && !(at = past_type_name(at)))
        return NULL;
    /* With no reserved word before it, `a * b` may be a product. */
    while (wf_is_word(at, qualifiers) || (words && (wf_is_mark(at, "*&") || at->mark == WF_LOGIC)))
        at++;
    if (!wf_is_name(at))
        return NULL;
    /* Likewise, `a < b || c > d` is a comparison anywhere but as a whole statement. */
    if (!words && at[-1].mark == '>')
        return is_statement && wf_is_mark(at + 1, "=;") ? at : NULL;
    return wf_is_mark(at + 1, ",)=;:[") ? at : NULL;
}

/* As in `template <class T = T>`, where the default is another T. */
static bool is_spelled_in_head(const wf_token *word, const wf_token *name)
{
    const wf_token *end = wf_item_end(name);
    for (const wf_token *at = word; end && at < end; at++)
        if (at != name && at->name == name->name)
            return true;
    return !end;
}

/* Returns the token after the head. The parameters hold at least to the next `;` or `}`. */
static wf_token *hide_template_parameters(wf_token *word)
{
    const wf_token *head_end = wf_past_name(word), *end = head_end;
    if (!head_end)
        return word + 1;
    while (!wf_ends_scope(end) && !wf_is_mark(end, ";{)]"))
        end = wf_past(end);
    for (const wf_token *at = word + 1; at && wf_is_mark(at, "<,"); at = wf_item_end(at + 1)) {
        const wf_token *name = at + 2 + (at[1].name && at[2].mark == WF_ELLIPSIS);
        if (!at[1].name || !wf_is_name(name) || !wf_is_mark(name + 1, ",>=") ||
            is_spelled_in_head(word, name))
            continue;
        hide(name, end->mark ? wf_past(end) : end);
        word[name - word].is_local = true;
    }
    return word + (head_end - word);
}

/* What a parenthesis declares holds in the body after it too, be that a function's or a loop's. */
static const wf_token *scope_end(const wf_token *open)
{
    /* The parameters in `-> int (*)(int n) {` are not those of the function. */
    bool may_have_body = open->mark == '(' && (open[-1].mark != ')' || open[-2].mark == '(');
    const wf_token *body = may_have_body ? wf_function_tail_read(wf_past(open)).body : NULL;
    return wf_past(body ? body : open);
}

/* A name hides nothing until its declaration has ended, as `queue<int> queue;` shows. */
static void mark_brackets(wf_token *open, bool is_namespace, int depth)
{
    const wf_token *namespace_brace = NULL, *head_end = open, *name = NULL;
    bool is_class_head = false;
    const char *separators = open->mark == '(' ? ",;" : ";";
    for (wf_token *at = open + 1; at->mark && !wf_is_mark(at, ")]}"); at += at->to_close + 1) {
        bool starts_item = at - 1 == open || wf_is_mark(at - 1, separators) || at[-1].mark == '}' ||
                           (at[-1].mark == ':' && wf_is_word(at - 2, WF_WORD_ACCESS));
        if (starts_item && !is_namespace && at >= head_end && !name)
            name = declared_name(at, open->mark == '{');
        if (is_namespace && wf_namespace_brace(at))
            namespace_brace = wf_namespace_brace(at);
        if (wf_is_word(at, WF_WORD_TEMPLATE) && at[1].mark == '<' && at >= head_end)
            head_end = hide_template_parameters(at);
        /* A variable hides no base class. */
        if (wf_is_word(at, WF_WORD_CLASS) || wf_is_mark(at, "{;"))
            is_class_head = at->name && !is_namespace && at >= head_end;
        at->is_local |= at == name || (is_hidden(at) && !is_class_head);
        if (at->to_close && depth < DEEPEST_BRACKET)
            mark_brackets(at, at == namespace_brace, depth + 1);
        const wf_token *next = wf_past(at);
        if (name && at >= name && (wf_is_mark(next, separators) || next->mark == ')')) {
            hide(name, scope_end(open));
            name = NULL;
        }
    }
}

void wf_locals_find(wf_tokens *tokens)
{
    mark_brackets(tokens->all.items, true, 0);
}
