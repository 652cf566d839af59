/*
 * In which namespaces a name is looked up, where it stands. Where that is unsure, the answer has
 * too many and never too few. Private to prune/.
 */
#ifndef WF_PRUNE_NAMESPACES_H
#define WF_PRUNE_NAMESPACES_H

#include "prune/syntax.h"

/* Sets each token's namespace, and what is seen from there. Returns false if there are too many. */
bool wf_namespaces_find(wf_scope *s, wf_tokens *tokens);

/* A call also searches the namespaces of its arguments. Those are not among these. */
wf_namespaces wf_namespaces_seen_by(const wf_tokens *tokens, const wf_token *token);

/* Steps over the start of a qualified name, as far as it can only be namespaces. */
const wf_token *wf_past_namespaces(const wf_token *token);

static inline bool wf_is_only_namespace(const wf_name *name)
{
    return name && name->spaces && !name->may_be_type;
}

/* Returns whether the set has grown. */
bool wf_namespaces_add(wf_namespaces *spaces, const wf_namespaces *more);
bool wf_namespaces_overlap(const wf_namespaces *a, const wf_namespaces *b);

static inline void wf_namespaces_add_one(wf_namespaces *spaces, size_t space)
{
    spaces->bits[space / 64] |= (uint64_t)1 << space % 64;
}

static inline bool wf_namespaces_have(const wf_namespaces *spaces, size_t space)
{
    return spaces->bits[space / 64] >> space % 64 & 1;
}

#endif
