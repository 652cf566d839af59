/* What the operations work with: the host, its environment, the catalog and the cache. */
#ifndef WF_EXECUTE_JOB_H
#define WF_EXECUTE_JOB_H

#include "binary/loader.h"
#include "catalog/catalog.h"
#include "execute/options.h"
#include "host/probe.h"
#include "installer/pip.h"
#include "net/shared_cache.h"
#include "throttle/supervisor.h"
#include "toolchain/toolchain.h"

typedef struct {
    wheelfit_question_fn *ask; /* NULL if nobody is there */
    void *user;
} wf_questioner;

typedef struct {
    const char *name; /* of the program's command */
    const wf_options *options;
    wf_questioner questioner;
    const char *helper; /* or NULL */
    wf_strings arguments;
    wf_json document; /* if the operation fails, "error" is added */
} wf_call;

typedef struct {
    const wf_options *given;
    wf_options options;     /* those, and what the installer's settings and the user's files add */
    size_t flagged_indexes; /* how many of its extra indexes no requirements file has added */
    bool is_told_offline;   /* by this command, and not only by a standing setting of uv's */
    const char *command;
    wf_strings arguments;
    const char *helper;
    wf_questioner questioner;
    wf_code_set allowed;
    wf_probe_settings probe;
    wf_host host;
    wf_settings settings; /* the installer's */
    wf_policy policy;
    wf_requirements constraints; /* the user's and the installer's */
    wf_roots hashed_constraints;
    wf_environment environment;
    wf_store store;
    wf_net *net;
    wf_shared_cache *shared; /* or NULL */
    wf_catalog *catalog;
    wf_pip pip;

    bool is_claimed;
    const wf_environment
        *previewed; /* the real one, while the job has a preview of it; else NULL */
    const wf_environment
        *before_switch; /* if the job has been told that there is no torch; else NULL */

    /* Found when first asked for. */
    wf_scope *scope;
    bool has_toolkits, has_compared_libstdcxx;
    wf_table *permitted; /* the names of the files that the installer would consider */
    const wf_loader *runtime;
} wf_job;

/* `how` need only say what is peculiar to the operation; the options fill in the rest. */
int wf_job_probe(wf_scope *s, wf_job **job, const wf_call *call, wf_probe_settings how);

/* Reads the installer's settings, and sets the options that they stand for. */
int wf_job_configure(wf_scope *s, wf_job *job);
/* Opens everything else, by the job's options as they now are. */
int wf_job_connect(wf_scope *s, wf_job *job);
/* For what must be fetched before that. */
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

/* A copy of its environment and host, which stays as it is when the job looks again. */
const wf_environment *wf_job_snapshot(const wf_job *job);
/* So that a request may name another, as it may in an environment that has none. */
void wf_job_forget_torch(wf_job *job);

/* After pip or uv has changed the environment, maybe by adding torch. */
int wf_job_look_again(wf_job *job);
/* On this machine, whichever ones the options name. */
int wf_job_has_own_gpu(wf_scope *s, bool *is_present, const wf_job *job);
int wf_job_find_toolkits(wf_job *job);
const wf_loader *wf_job_runtime(wf_job *job);

/* Whether pip or uv would take the file, under settings such as `exclude-newer`. */
int wf_job_permits(wf_scope *s, bool *is_permitted, const wf_job *job, const wf_candidate *file);

/* With --slurm, the caller adds its build folder to the cluster's. */
wf_limits wf_job_limits(wf_scope *s, const wf_job *job, const wf_toolchain *toolchain);

/* The `check --fix` that mends what this job has found. */
const char *wf_fix_command(wf_scope *s, const wf_job *job);

/* The start of a `switch` for this job's environment and sources; NULL if none could serve it. */
const char *wf_switch_command(wf_scope *s, const wf_job *job);

/* The environment that is being installed into. */
static inline const wf_environment *wf_job_destination(const wf_job *job)
{
    return job->previewed ? job->previewed : &job->environment;
}

/* An empty verdict that knows what --allow allows. */
static inline wf_verdict wf_job_verdict(const wf_job *job)
{
    return (wf_verdict){.allowed = job->allowed};
}

/* Sending the user to Slurm with a command that is ready to run. */

/* Slurm is configured, this is no allocation, no GPU is visible, and no compile was demanded. */
bool wf_is_on_login_node(wf_scope *s, const wf_job *job);
const char *wf_sbatch_hint(wf_scope *s, const wf_job *job);

#endif
