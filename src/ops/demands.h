/* Keeping each choice in line with what the user and the other choices demand of it. */
#ifndef WF_OPS_DEMANDS_H
#define WF_OPS_DEMANDS_H

#include "ops/choice.h"

/* Folds them into its requirement. If that changes enough, it has to be chosen again. */
int wf_demands_meet(wf_scope *s, wf_choice *choice, const wf_job *job);

/* Takes back what a choice demands of its dependencies, which then need a review. */
void wf_demands_retract(const wf_choice *by);
/* Meets the demands on each of `changed`, and drops from the plan those that have none left. */
int wf_demands_review(wf_scope *s, wf_choices *choices, const wf_job *job,
                      const wf_choices *changed);

/* What other packages require of it, as "; demo 1.0 requires dep<2"; or "". */
const char *wf_demands_text(wf_scope *s, const wf_choice *choice);

#endif
