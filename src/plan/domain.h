/*
 * A package as a variable of plan/pubgrub.h. Value 0 means that it is not in the plan, and each
 * other value is one of its releases. They are numbered as they are found, so a set of values that
 * `has_rest` also allows the releases that have yet to be found.
 */
#ifndef WF_PLAN_DOMAIN_H
#define WF_PLAN_DOMAIN_H

#include "plan/plan.h"
#include "plan/pubgrub.h"

enum { WF_ABSENT };

typedef struct {
    const wf_version *version; /* NULL for a source that has yet to say which it is */
    const wf_candidate *file;  /* the file that a requirement names, or NULL */
    bool is_reserved; /* it is taken only when asked for: named, yanked, too old or a pre-release */
} wf_release;

/* A requirement that is in force, because it is the user's or its package has been decided. */
typedef struct wf_link {
    wf_dependency dependency;
    const char *text;
    struct wf_domain *by, *on; /* the first is NULL for the user */
    struct wf_domain *extra;   /* the extra of `by` that has the requirement, or NULL */
    size_t edition;            /* that of `on` when the requirement became a premise */
    struct wf_link *previous;  /* the one before it on the same package */
} wf_link;

/* What an incompatibility was made from, which is kept to explain a refusal. */
typedef struct {
    const wf_incompatibility *incompatibility;
    struct wf_domain *by; /* NULL for the user */
    size_t value;         /* the release of `by` that has the requirement */
    wf_bitset alike;      /* that release under all its labels */
    struct wf_domain *on; /* NULL if pip or uv has refused that release */
    wf_bitset allowed;
    const wf_candidate *file;
    const char *text; /* the requirement, or why pip or uv has refused */
} wf_premise;

typedef WF_LIST(const wf_premise *) wf_premises;

typedef struct wf_domain {
    wf_scope *scope;
    const char *name; /* an extra is a variable too, which is named as in "demo[fast]" */
    WF_LIST(wf_release) releases;
    wf_table values;
    size_t last_value; /* the latest that was looked up */
    const wf_lookup *lookup;
    size_t edition;                        /* counts the changes to `releases` */
    bool has_reserved_wanted;              /* some package asks for one of its reserved releases */
    WF_LIST(struct wf_domain *) waits_for; /* the packages that are to be decided before it */

    /* The search starts these afresh when it forgets what it has learnt. */
    struct wf_domain_state {
        wf_variable variable;
        wf_bitset unfit;         /* the values that have been found to have no file that fits */
        wf_premises own, bounds; /* its requirements, and the requirements on it */
        wf_link *wanted_by;      /* the latest */
        wf_choice *choice;       /* NULL until it is decided */
        size_t value;
    } state;
} wf_domain;

static inline const wf_release *wf_release_at(const wf_domain *domain, size_t value)
{
    return &domain->releases.items[value - 1];
}

/* The value of the named file, or else of the version. It is added if it is new. */
size_t wf_domain_value(wf_domain *domain, const wf_candidate *named, const wf_version *version);
size_t wf_value_of_choice(wf_domain *domain, const wf_choice *choice);

/* Adds the releases that the facts have come to show. `named` may be NULL. */
void wf_domain_update(wf_scope *s, wf_domain *domain, const wf_facts *facts,
                      const wf_candidate *named);

wf_bitset wf_domain_allowed(wf_scope *s, wf_domain *domain, const wf_dependency *dependency);
/* The builds of one version are taken to require the same, whatever their labels. */
wf_bitset wf_domain_alike(wf_scope *s, const wf_domain *domain, size_t value);
wf_bitset wf_domain_reserved(wf_scope *s, const wf_domain *domain);

/* Whether the requirement is one that lets a reserved release be taken. */
bool wf_asks_for_reserved(const wf_domain *domain, const wf_specifier *specifier,
                          wf_bitset allowed);

#endif
