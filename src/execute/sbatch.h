/* Sending the user to Slurm with a command that is ready to run. */
#ifndef WF_EXECUTE_SBATCH_H
#define WF_EXECUTE_SBATCH_H

#include "execute/job.h"

/* Slurm is configured, this is no allocation, no GPU is visible, and no compile was demanded. */
bool wf_is_on_login_node(wf_scope *s, const wf_job *job);
const char *wf_sbatch_hint(wf_scope *s, const wf_job *job);

#endif
