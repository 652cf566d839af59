/*
 * Steps over the parts of C++ declarations, with no knowledge of which names are types. A function
 * here returns NULL where that knowledge would be needed. Private to prune/.
 */
#ifndef WF_PRUNE_SYNTAX_H
#define WF_PRUNE_SYNTAX_H

#include "prune/tokens.h"

static inline bool wf_ends_scope(const wf_token *token)
{
    return token->mark == '}' || token->mark == WF_END;
}

/* Steps over one token, or over a pair of brackets with all that they hold. */
static inline const wf_token *wf_past(const wf_token *token)
{
    return token + token->to_close + 1;
}

/* Does the same, but takes `<` and `>` for brackets too. */
const wf_token *wf_past_angles(const wf_token *token);

/* Steps over a name and its template arguments, if it has any. */
const wf_token *wf_past_name(const wf_token *name);

/* Returns the comma or the closing bracket that ends this parameter or argument. */
const wf_token *wf_item_end(const wf_token *token);

/* Whether a call need not give this parameter, as it has a default or is a pack, or is unclear. */
bool wf_may_be_left_out(const wf_token *parameter);

/*
 * Steps over an attribute, over decltype(...) and its like, or over `requires (...) {...}`. Any
 * other token is returned as it is.
 */
const wf_token *wf_past_annotation(const wf_token *token);

/* Steps past the semicolon that ends a declaration of one name. */
const wf_token *wf_past_initialiser(const wf_token *token);

/* What follows a function's parameters. */
typedef struct {
    const wf_token *end;  /* past the whole function, or NULL */
    const wf_token *body; /* its opening brace, or NULL */
    bool overrides;
} wf_function_tail;

wf_function_tail wf_function_tail_read(const wf_token *token);

/* Returns the brace of the namespace or the `extern "C"` block that starts here, or NULL. */
const wf_token *wf_namespace_brace(const wf_token *token);

/* Whether one of the words stands anywhere in the range. */
bool wf_has_word(const wf_token *first, const wf_token *end, unsigned words);

/* Whether the range has, outside its brackets, an attribute with a name that matches a pattern. */
bool wf_has_attribute(const wf_token *first, const wf_token *end, const char *const *patterns);

/* Whether the range may hold a template. A lambda with an `auto` parameter is one. */
bool wf_has_template(const wf_token *first, const wf_token *end);
bool wf_has_derived_class(const wf_token *first, const wf_token *end);

#endif
