#include "execute/sbatch.h"

#include "base/file.h"
#include "base/path.h"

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

const char *wf_sbatch_hint(wf_scope *s, const wf_job *job)
{
    wf_options options = job->options;
    wf_targets gpus = wf_host_targets(s, &job->host);
    options.slurm = true;
    options.brief = false;
    options.python = job->host.python.executable;
    if (gpus.count && !options.host)
        options.gpu = wf_replace(s, wf_targets_text(s, &gpus), " ", "");

    wf_strings words = {0};
    WF_ADD(s, &words, job->helper, job->command);
    wf_strings_extend(s, &words, wf_options_flags(s, &options, job->command).items);
    WF_ADD(s, &words, "--");
    wf_strings_extend(s, &words, job->arguments.items);
    /* The command goes to a terminal and into Slurm's records. */
    WF_EACH (word, words)
        *word = wf_shell_quote(s, wf_drop_passwords(wf_copy(s, *word)));
    /* With no target named, the job needs a GPU to look at. */
    const char *resources = gpus.count ? "" : " --gpus-per-node=1";
    return wf_format(s,
                     "submit it with\n  sbatch --nodes=2 --ntasks-per-node=1 --cpus-per-task=16 "
                     "--mem=64G%s --time=2:00:00 --no-kill --wrap %s%s",
                     resources, wf_shell_quote(s, wf_join(s, &words, " ")),
                     job->options.slurm ? "" : "\nor compile here with --build always");
}
