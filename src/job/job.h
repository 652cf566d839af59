/* What the operations work with: the host, its environment, the catalog and the cache. */
#ifndef WF_JOB_JOB_H
#define WF_JOB_JOB_H

#include "catalog/catalog.h"
#include "host/probe.h"
#include "installer/pip.h"
#include "job/options.h"
#include "net/shared_cache.h"
#include "plan/facts.h"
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
    const wf_model *model; /* of --for-model; or NULL */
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
    const wf_environment *previewed;     /* the real one, if the job is in a preview; or NULL */
    const wf_environment *before_switch; /* the real one, if its torch is to go; or NULL */

    /* These are filled in when they are first needed, and live in `scope`. */
    wf_scope *scope;
    bool has_toolkits;
    wf_table *permitted; /* the names of the files that the installer would consider */
    wf_table *sources;   /* each one that has been unpacked, by its file */
} wf_job;

/* These three give a copy of the job, for a host that is not the real one. */
wf_job *wf_job_with_torch(const wf_job *job, wf_torch torch);
/* A switch may then name another torch, as a request may in an environment that has none. */
wf_job *wf_job_without_torch(const wf_job *job);
/* `python` is that of a preview of the real environment; see commit/preview.h. */
int wf_job_in_preview(wf_job **copy, const wf_job *job, const wf_environment *real,
                      const char *python);

/* Reads the Python and its packages again, after the environment has changed. */
int wf_job_look_again(wf_job *job);
/* Whether this very machine has a GPU, whichever ones the options name. */
int wf_job_has_own_gpu(wf_scope *s, bool *is_present, const wf_job *job);
int wf_job_find_toolkits(wf_job *job);

/* Whether pip or uv would take the file, under settings such as `exclude-newer`. */
int wf_job_permits(wf_scope *s, bool *is_permitted, const wf_job *job, const wf_candidate *file);

/* With --slurm, the caller adds its build folder to the cluster's. */
wf_limits wf_job_limits(wf_scope *s, const wf_job *job, const wf_toolchain *toolchain);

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

/* How the gate judges a package that no plan has chosen. */
wf_criteria wf_job_criteria(wf_scope *s, const wf_job *job, const char *name);

/* Slurm is configured, this is no allocation, no GPU is visible, and no compile was demanded. */
bool wf_is_on_login_node(wf_scope *s, const wf_job *job);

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

/* The `check --fix` that mends what this job has found. */
const char *wf_fix_command(wf_scope *s, const wf_job *job);
/* The start of a `switch` for this job's environment and sources; NULL if none could serve it. */
const char *wf_switch_command(wf_scope *s, const wf_job *job);
/* How to have Slurm run this command. */
const char *wf_sbatch_hint(wf_scope *s, const wf_job *job);

#endif
