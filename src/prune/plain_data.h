/*
 * Recognises the variables that are set without running any code. Only such a variable may be left
 * out when nothing uses it. Private to prune/.
 */
#ifndef WF_PRUNE_PLAIN_DATA_H
#define WF_PRUNE_PLAIN_DATA_H

#include "prune/tokens.h"

/* Whether the variable that is declared with this name is a pointer, or has one of C's types. */
bool wf_has_plain_type(const wf_token *name);

/* Whether it has such a type, and its initialiser, which ends before `end`, calls nothing. */
bool wf_is_plain_data(const wf_token *name, const wf_token *end);

#endif
