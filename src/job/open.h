/* Opening a job, and having its environment to oneself. */
#ifndef WF_JOB_OPEN_H
#define WF_JOB_OPEN_H

#include "job/job.h"

/* `how` need only say what is peculiar to the operation; the options fill in the rest. */
int wf_job_probe(wf_scope *s, wf_job **job, const wf_call *call, wf_probe_settings how);

/* Reads the installer's settings, and sets the options that they stand for. */
int wf_job_configure(wf_scope *s, wf_job *job);
/* Opens everything else, by the job's options as they now are. */
int wf_job_connect(wf_scope *s, wf_job *job);
/* Opens the network alone, for a requirements file that must be fetched before connecting. */
int wf_job_open_net(wf_scope *s, wf_net **net, const wf_job *job);

/* Probes, configures and connects. */
int wf_job_open(wf_scope *s, wf_job **job, const wf_call *call, wf_probe_settings how);

/*
 * Checks that the environment may be changed, waits for any other command that is changing it, and
 * undoes one that was interrupted. The job then has the environment to itself until it ends.
 */
int wf_job_claim(wf_scope *s, wf_job *job);
/* Puts back what a change that has not been committed has moved or guarded. */
int wf_job_undo(wf_scope *s, const wf_python *python);

#endif
