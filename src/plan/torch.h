/* The choice of an environment's torch. Private to plan/. index/torch.json has the facts. */
#ifndef WF_PLAN_TORCH_H
#define WF_PLAN_TORCH_H

#include "plan/solver.h"

/* Whether a build suits a machine (torch_fit.c). */

/* Refuses what the driver or a GPU cannot run. Anything runs a build for the CPU. */
void wf_judge_torch_build(wf_scope *s, wf_verdict *verdict, const wf_torch_build *build,
                          const wf_host *host);
/* Why it is a poor choice for this machine, even if it would run; or NULL. */
const char *wf_torch_objection(wf_scope *s, const wf_torch_build *build, const wf_host *host);

/* Choosing among the listed builds (torch.c). */

/* What a request wants of torch. */
typedef struct {
    wf_solver *solver;
    const wf_specifier *bound;
    wf_roots extensions;    /* that should have wheels for it */
    wf_requirements others; /* that pip or uv will install beside it */
    wf_strings lines;       /* that ask for it */
    bool takes_newest;      /* whatever must then be compiled */
} wf_torch_wish;

typedef struct {
    wf_torch_build best;       /* has no file if none suits */
    const char *line;          /* that makes pip or uv take it */
    const char *reason;        /* for it, or for there being none; may be NULL */
    wf_strings compiled;       /* the extensions that have no wheel for it */
    wf_requirements needed;    /* what the others' wheels for it leave to pip or uv */
    wf_torch_build unsuitable; /* the newest, if it does not suit the machine; else with no file */
} wf_torch_search;

int wf_torch_wish_of(wf_scope *s, wf_torch_wish *wish, wf_solver *solver);
/* The newest that suits this machine and for which the fewest extensions need a compile. */
int wf_choose_torch(wf_scope *s, wf_torch_search *found, const wf_torch_wish *wish);
/* One that suits the machine whatever the request says, of that release if possible. */
int wf_suggest_torch(wf_scope *s, wf_torch_search *found, wf_solver *solver,
                     const wf_version *release);

/* Ends with WF_UNANSWERED, or with the status of the answer. */
int wf_ask_of_torch(wf_scope *s, const wf_torch_fact **fact, const wf_solver *solver,
                    wf_question question);
int wf_ask_for_torches(wf_scope *s, const wf_lookup **lookup, const wf_solver *solver,
                       const char *place, const wf_specifier *bound);

/*
 * Gives the plan a torch if it needs one (first_torch.c), and fails if that cannot run here.
 * `status` is the plan's so far, which stands if no torch is needed or none can be had.
 */
int wf_settle_torch(wf_scope *s, wf_plan *plan, wf_solver *solver, int status);

#endif
