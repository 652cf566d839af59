/*
 * The reasoning of PubGrub, which knows nothing of packages. A variable takes one value, which is a
 * number. An incompatibility lists terms that cannot all hold. When all but one of them hold, the
 * last is ruled out. When all hold, the incompatibilities that led there are combined into a new
 * one, so that the same dead end is never entered again, and the decisions at fault are taken back.
 */
#ifndef WF_PLAN_PUBGRUB_H
#define WF_PLAN_PUBGRUB_H

#include "plan/bitset.h"

typedef struct wf_incompatibility wf_incompatibility;

/* A zeroed variable may take any value. */
typedef struct {
    const struct wf_assignment *latest;
    struct wf_watch *watches; /* a list of the incompatibilities that have a term of it */
    bool is_queued;
} wf_variable;

/* A term holds if the variable has one of the values. */
typedef struct {
    wf_variable *variable;
    wf_bitset values;
} wf_term;

typedef WF_LIST(wf_term) wf_terms;

struct wf_incompatibility {
    wf_terms terms;
    wf_incompatibility *causes[2]; /* what it was learnt from; NULL if it was given */
    size_t proof;                  /* the latest proof that it is a part of */
};

/* The state of the reasoning. It starts with a scope and is otherwise zeroed. */
typedef struct {
    wf_scope *scope;
    size_t level; /* the number of decisions in force */
    size_t proofs;
    const struct wf_assignment *latest;
    wf_incompatibility *failure; /* has no terms, and so proves that there is no solution */
} wf_pubgrub;

/* The values that the variable may still take. */
wf_bitset wf_variable_values(const wf_variable *variable);
/* The values that it could take if every decision were taken back. */
wf_bitset wf_variable_undecided_values(const wf_variable *variable);

/* The terms are copied. Nothing follows from them until one of their variables is propagated. */
wf_incompatibility *wf_pubgrub_add(wf_pubgrub *self, const wf_terms *terms);

/* These two draw every conclusion that follows, which may lower the level or set `failure`. */
void wf_pubgrub_propagate(wf_pubgrub *self, wf_variable *variable);
void wf_pubgrub_decide(wf_pubgrub *self, wf_variable *variable, size_t value);

void wf_pubgrub_backtrack(wf_pubgrub *self, size_t level);

/* Starts a new proof, of the failure or else of all that is ruled out, and marks its parts. */
void wf_pubgrub_mark_proof(wf_pubgrub *self);

#endif
