/* Running a package for what reading it cannot show: its import, and its smoke test. */
#ifndef WF_EXECUTE_TRIAL_H
#define WF_EXECUTE_TRIAL_H

#include "execute/learn.h"

/* Whether the wheel's claims leave it in doubt. */
bool wf_needs_import(const wf_choice *choice, const wf_job *job);

/*
 * `site` holds the staged files. A failure that is the wheel's own refuses the choice. A rehearsal
 * only imports, and passes over a module that the rest of the plan may yet bring.
 */
int wf_try_staged(wf_scope *s, wf_choice *choice, wf_planner *planner, const char *site,
                  bool is_rehearsal);

/*
 * Imports an installed package, unless it is known good for this torch. A failure of its own
 * becomes a problem in the reading; one for want of a module is only a warning.
 */
int wf_try_installed(wf_scope *s, wf_import *import, wf_reading *reading, const wf_job *job,
                     const wf_dist *dist);

#endif
