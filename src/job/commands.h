/* Commands for the user to paste, with the flags that this job needs again. */
#ifndef WF_JOB_COMMANDS_H
#define WF_JOB_COMMANDS_H

#include "job/job.h"

/* The `check --fix` that mends what this job has found. */
const char *wf_fix_command(wf_scope *s, const wf_job *job);
/* The start of a `switch` for this job's environment and sources; NULL if none could serve it. */
const char *wf_switch_command(wf_scope *s, const wf_job *job);
/* How to have Slurm run this command. */
const char *wf_sbatch_hint(wf_scope *s, const wf_job *job);

#endif
