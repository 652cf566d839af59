/* The state of a search, which the parts of the solver share. Private to plan/. */
#ifndef WF_PLAN_SEARCH_H
#define WF_PLAN_SEARCH_H

#include "plan/solver.h"

enum { WF_MOST_PACKAGES = 1000 };

typedef WF_LIST(wf_link *) wf_links;

/* A choice with the requirements that it brings. The first has no choice, and has the user's. */
typedef struct {
    wf_scope *scope;
    wf_domain *domain;
    wf_links links;
} wf_decision;

/* Requirements that pip or uv has refused, whatever the planned versions are. */
typedef struct {
    const char *requirements;
    const wf_dry_run *answer;
} wf_refused_part;

struct wf_search {
    wf_solver *solver;
    wf_scope *scope;
    wf_table domains_by_name;
    WF_LIST(wf_domain *) domains;
    WF_LIST(wf_refused_part) refused_parts;

    /* What has been learnt. Its scope is NULL before the search begins. */
    wf_pubgrub logic;
    wf_table premise_keys;

    /* The plan in the making. Its scope goes to the caller with the plan. */
    wf_scope *plan_scope;
    wf_scope *step_scope; /* that of the latest step, which a question may point into */
    wf_strings roots;     /* their names */
    wf_choices refused;   /* roots that have been set aside, so that the rest can be planned */
    wf_decision decisions[WF_MOST_PACKAGES + 1];
    size_t count;
};

/* From requirements to incompatibilities (requirements.c). */

wf_domain *wf_domain_named(wf_search *self, const char *name);
wf_domain *wf_extra_named(wf_scope *s, wf_search *self, const wf_domain *domain, const char *extra);
/* A choice that has yet to be made, for a package that is wanted by these. */
int wf_choice_new(wf_scope *s, wf_choice **choice, wf_search *self, const wf_domain *domain,
                  wf_dependencies wanted_by);
/* Makes one requirement of all that the choice is wanted by. */
int wf_fold_requirements(wf_scope *s, wf_choice *choice, const wf_plan_request *request);
/* The requirements on a package that are in force, in the order in which they were found. */
wf_dependencies wf_wanted_by(wf_scope *s, const wf_domain *domain);

/* These two put requirements in force, as a part of the latest decision. */
void wf_link_add(wf_search *self, wf_link link);
int wf_link_requirements(wf_search *self, wf_domain *by);

/*
 * Gives the logic what the requirement rules out among the releases known so far. Returns false if
 * it may bring back a release that has been ruled out, and then the search must start afresh.
 */
bool wf_add_premise(wf_scope *s, wf_search *self, wf_link *link);
/* Has the package decided after the other. Returns false if that was arranged already. */
bool wf_postpone(wf_domain *domain, wf_domain *after);

/* The term that a decided package has the release that it has, under any label. */
wf_term wf_decided_term(wf_scope *s, wf_domain *domain);
/* Adds the terms under which the requirement is in force. */
void wf_add_conditions(wf_scope *s, wf_terms *terms, const wf_link *link);

/*
 * Once every package is decided, pip or uv resolves the rest (dry_run.c). If it cannot, the
 * decisions at fault are taken back and `holds` is false.
 */
int wf_consult_installer(wf_scope *s, bool *holds, wf_search *self);

/* Putting conflicts into words (explain.c). */

/* Gives a decided choice the reasons for which its better releases were passed over. */
int wf_explain_choice(wf_scope *s, wf_choice *choice, wf_search *self);
/* After the logic has failed, the root that is most to blame, with its problems. */
int wf_explain_failure(wf_scope *s, wf_choice **refused, wf_search *self);

/* Makes the plan of the decisions (conclude.c). */
int wf_conclude(wf_scope *s, wf_search *self);

#endif
