/* Everything before the environment changes: fetch or compile, the gate, and a dry run. */
#ifndef WF_OPS_PREPARE_H
#define WF_OPS_PREPARE_H

#include "ops/choice.h"

/* Makes every choice, and adds the dependencies that are known without a download. */
int wf_plan_all(wf_scope *s, wf_choices *choices, wf_job *job);

/* Afterwards each choice is kept, or has a wheel in the cache that has passed the gate. */
int wf_prepare_all(wf_scope *s, wf_choices *choices, wf_job *job);

/* Builds the choice's source and sets `built`; or, if no toolchain works, turns it into a refusal.
 */
int wf_prepare_compile(wf_scope *s, wf_choice *choice, wf_choices *choices, wf_job *job);

#endif
