/*
 * Which declarations a name may mean. This follows C++'s rules as far as they need no types: a
 * member is any member of that spelling, and a call has every overload. Private to prune/.
 */
#ifndef WF_PRUNE_LOOKUP_H
#define WF_PRUNE_LOOKUP_H

#include "prune/declarations.h"

/* Lists each declaration under its names, and marks those that the compiler looks up by itself. */
void wf_lookup_begin(wf_scope *s, wf_tokens *tokens, wf_declaration *unit);

/* Marks what this name, which stands in `owner`, may mean. */
void wf_look_up(const wf_tokens *tokens, const wf_token *token, const wf_declaration *owner);

/* Marks what cannot be parted from a declaration that stays, such as its body or overriders. */
void wf_look_up_relatives(const wf_declaration *declaration);

/*
 * What a declaration gives out, such as a pointer to a class that is defined further down, is as
 * complete as it is where the declaration is used. This marks those later definitions, and returns
 * false if it has already done so for the declaration's present reach.
 */
bool wf_look_up_later_types(const wf_tokens *tokens, wf_declaration *declaration);

#endif
