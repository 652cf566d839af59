/* Changing the environment. */
#ifndef WF_EXECUTE_COMMIT_H
#define WF_EXECUTE_COMMIT_H

#include "execute/planner.h"

/* Finds what would stop the commit of each wheel that is ready, and changes nothing. */
int wf_rehearse(wf_scope *s, wf_planner *planner);

/* Plans as far as it may, for the torch that an install would choose if there is none. */
int wf_foresee_install(wf_scope *s, wf_planner *planner);
/* Plans to the end, and then commits. `added` gets what pip or uv has installed. */
int wf_install(wf_scope *s, wf_strings *added, wf_planner *planner);

/* Checks that we may change the environment, and undoes an interrupted install. */
int wf_make_ready(wf_scope *s, wf_job *job);

#endif
