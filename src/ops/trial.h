/* Running a staged package for what reading it cannot show: its import, and its smoke test. */
#ifndef WF_OPS_TRIAL_H
#define WF_OPS_TRIAL_H

#include "ops/choice.h"

/* `site` holds the staged files. A failure that is the wheel's own refuses the choice. */
int wf_try_staged(wf_scope *s, wf_choice *choice, const wf_choices *choices, wf_job *job,
                  const char *site);

#endif
