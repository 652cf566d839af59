/* Commands for the user to paste, with the flags that this job needs again. */
#include "base/process.h"
#include "job/job.h"

const char *wf_fix_command(wf_scope *s, const wf_job *job)
{
    const wf_options *given = &job->options;
    wf_options options = {
        .target = given->target, .user = given->user, .system = given->system, .fix = true};
    /* --python is not repeated if it came from the variable, which will still be set. */
    if (!wf_equal(given->python, wf_getenv("WHEELFIT_PYTHON")))
        options.python = given->python;
    /* Without these options, `check` would not find the same faults again. */
    if (wf_equal(job->command, "check")) {
        options.deep = given->deep;
        options.test = given->test;
        options.gpu = given->gpu;
        options.driver_cuda = given->driver_cuda;
        options.host = given->host;
    }
    wf_strings flags = wf_options_flags(s, &options, "check");
    return wf_format(s, "wheelfit check %s", wf_command_text(s, &flags));
}

const char *wf_switch_command(wf_scope *s, const wf_job *job)
{
    if (!job->host.python.executable || job->options.target || job->options.host ||
        job->before_switch)
        return NULL;
    /* These options were meant for the packages that this command names, and not for a switch. */
    wf_options options = *job->given;
    options.dry_run = options.no_deps = false;
    options.build = WF_BUILD_UNSTATED;
    options.variant = NULL;
    options.keep = options.without = options.for_model = (wf_strings){0};
    return wf_command_with(s, "switch", &options, &(wf_strings){0});
}

const char *wf_sbatch_hint(wf_scope *s, const wf_job *job)
{
    wf_options options = job->options;
    wf_targets gpus = wf_host_targets(s, &job->host);
    options.slurm = true;
    options.brief = false;
    options.python = job->host.python.executable;
    if (gpus.count && !options.host)
        options.gpu = wf_replace(s, wf_gpus_text(s, &gpus), " ", "");

    wf_strings words = WF_STRINGS(s, job->helper, job->command);
    wf_strings_extend(s, &words, wf_options_flags(s, &options, job->command).items);
    WF_ADD(s, &words, "--");
    wf_strings_extend(s, &words, job->arguments.items);
    /* With no target named, the job needs a GPU to look at. */
    const char *resources = gpus.count ? "" : " --gpus-per-node=1";
    return wf_format(s,
                     "submit it with\n  sbatch --nodes=2 --ntasks-per-node=1 --cpus-per-task=16 "
                     "--mem=64G%s --time=2:00:00 --no-kill --wrap %s%s",
                     resources, wf_shell_quote(s, wf_command_text(s, &words)),
                     job->options.slurm ? "" : "\nor compile here with --build always");
}
