#include "job/job.h"

#include "base/file.h"
#include "base/process.h"
#include "host/audit.h"
#include "slurm/cluster.h"

int wf_job_look_again(wf_job *job)
{
    wf_python_probe python;
    WF_TRY(wf_python_start(job->scope, &python, &job->probe.python));
    WF_TRY(wf_python_finish(job->scope, &job->host, &python, &job->probe.python));
    job->environment = wf_environment_read(job->scope, &job->host);
    return WHEELFIT_OK;
}

wf_job *wf_job_with_torch(const wf_job *job, wf_torch torch)
{
    wf_job *copy = WF_CLONE(job->scope, wf_job, job);
    copy->host.torch = torch;
    copy->environment.host = &copy->host;
    copy->catalog = wf_catalog_for_host(job->scope, job->catalog, &copy->host);
    copy->pip.environment = &copy->environment;
    copy->pip.policy = &copy->policy;
    copy->environment.runtime =
        WF_CLONE(job->scope, wf_runtime, &(wf_runtime){.scope = job->scope});
    return copy;
}

wf_job *wf_job_without_torch(const wf_job *job)
{
    wf_job *copy = wf_job_with_torch(job, (wf_torch){.installed = WF_NO});
    copy->before_switch = &job->environment;
    copy->environment.held = (wf_dists){0};
    copy->environment.torch_requires = (wf_requirements){0};
    return copy;
}

int wf_job_in_preview(wf_job **copy, const wf_job *job, const wf_environment *real,
                      const char *python)
{
    *copy = wf_job_with_torch(job, job->host.torch);
    (*copy)->probe.python = (wf_python_query){.chosen = wf_copy(job->scope, python)};
    (*copy)->previewed = real;
    WF_TRY(wf_job_look_again(*copy));
    (*copy)->host.torch.is_planned = job->before_switch;
    return WHEELFIT_OK;
}

/* If the options named the GPUs, the probe did not ask the driver, so that is done now. */
int wf_job_has_own_gpu(wf_scope *s, bool *is_present, const wf_job *job)
{
    wf_host own = job->host;
    wf_process *driver;
    if (job->options.gpu || job->options.host) {
        own = (wf_host){0};
        WF_TRY(wf_driver_start(s, &driver, &job->probe.driver));
        WF_TRY(wf_driver_finish(s, &own, driver, &job->probe.driver));
        wf_rocm_gpus_read(s, &own, "");
    }
    *is_present = own.gpus.count && own.gpus.items[0].name;
    return WHEELFIT_OK;
}

int wf_job_find_toolkits(wf_job *job)
{
    if (!job->has_toolkits)
        WF_TRY(wf_toolkits_find(job->scope, &job->host, job->options.toolkit));
    job->has_toolkits = true;
    return WHEELFIT_OK;
}

wf_limits wf_job_limits(wf_scope *s, const wf_job *job, const wf_toolchain *toolchain)
{
    const wf_host *host = &job->host;
    wf_limits limits = {.memory = job->options.memory, .jobs = job->options.jobs};
    if (!job->options.slurm)
        return limits;
    wf_cluster *cluster = wf_slurm_cluster(s, job->helper, limits.memory, limits.jobs);
    limits.cluster = cluster;
    WF_PUSH(s, &cluster->folders, job->store.root);
    WF_PUSH(s, &cluster->files, toolchain->host.cxx);
    if (toolchain->toolkit)
        WF_PUSH(s, &cluster->files, wf_toolkit_compiler(s, toolchain->toolkit));
    if (host->torch.folder)
        WF_ADD(s, &cluster->files, wf_path_join(s, host->torch.folder, "lib/libc10.so"),
               wf_path_join(s, host->python.include, "Python.h"));
    return limits;
}

wf_criteria wf_job_criteria(wf_scope *s, const wf_job *job, const char *name)
{
    return (wf_criteria){wf_catalog_recipe(job->catalog, name), wf_host_targets(s, &job->host),
                         .allowed = job->allowed};
}

static bool is_slurm_configured(wf_scope *s)
{
    const char *named = wf_getenv("SLURM_CONF");
    bool has_settings = named ? wf_is_file(named)
                              : wf_getenv("SLURM_CONF_SERVER") ||
                                    wf_is_file("/etc/slurm/slurm.conf") ||
                                    wf_is_file("/etc/slurm-llnl/slurm.conf") ||
                                    wf_is_file("/run/slurm/conf/slurm.conf");
    return has_settings && wf_path_find_program(s, "sbatch");
}

bool wf_is_on_login_node(wf_scope *s, const wf_job *job)
{
    bool is_about_profile = job->probe.profile_is_whole && job->options.host, has_gpu = true;
    return job->options.build != WF_BUILD_ALWAYS && wf_option_applies("slurm", job->command) &&
           !is_about_profile && !wf_getenv("SLURM_JOB_ID") && is_slurm_configured(s) &&
           wf_job_has_own_gpu(s, &has_gpu, job) == WHEELFIT_OK && !has_gpu;
}
