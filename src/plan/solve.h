/* The solver. It does no I/O: what it cannot know, it asks. */
#ifndef WF_PLAN_SOLVE_H
#define WF_PLAN_SOLVE_H

#include "plan/plan.h"

typedef struct wf_solver wf_solver;

/* The solver lives in `s`, and the scopes of its plans are opened in `plans`. */
wf_solver *wf_solver_new(wf_scope *s, wf_scope *plans, const wf_plan_request *request,
                         wf_facts *facts);

/*
 * Goes on from where it stopped, until there is a plan, a refusal or a question to wait for. A
 * refusal is WHEELFIT_MISFIT, and the plan then has the refused packages beside the others.
 */
int wf_solve(wf_plan *plan, wf_solver *solver);

/* Whether all that a solver has learnt still holds once the question has been answered. */
bool wf_solver_survives(const wf_question *question);

#endif
