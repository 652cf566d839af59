/*
 * Finds the operators, overloads and specialisations that can never be chosen, because they are for
 * a library's type that nothing in the program has. Private to prune/.
 */
#ifndef WF_PRUNE_ABSENCE_H
#define WF_PRUNE_ABSENCE_H

#include "prune/declarations.h"

typedef struct {
    const wf_tokens *tokens;
    bool is_guessing;  /* so "absent" may be wrong, as for an alias or an unlikely conversion */
    bool has_wildcard; /* the program has a class that converts to any type */
} wf_absence;

/* Whether the token is the `operator` of `template <class T> operator T()`. */
bool wf_is_wildcard(const wf_token *token);

/* Whether the token can name only classes or enums that are absent so far. */
bool wf_is_absent_type(const wf_absence *self, const wf_token *token);

/* Whether the declaration is a member of an absent class, or must be given an absent type. */
bool wf_needs_absent_type(const wf_absence *self, const wf_declaration *declaration);

#endif
