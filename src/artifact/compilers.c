#include "artifact/compilers.h"

#include "base/file.h"
#include "fit/judge.h"
#include "job/job.h"

/* Someone who cannot install packages may have named other headers to the compiler. */
static void judge_python_headers(wf_scope *s, wf_compilers *compilers, const wf_python *python)
{
    wf_strings folders = wf_split(s, getenv("CPATH"), WF_SEARCH_SEPARATOR);
    wf_strings_extend(s, &folders,
                      wf_split(s, getenv("CPLUS_INCLUDE_PATH"), WF_SEARCH_SEPARATOR).items);
    WF_PUSH(s, &folders, python->include);
    WF_EACH (folder, folders)
        if (wf_is_file(wf_path_join(s, *folder, "Python.h")))
            return;
    const char *minor = wf_version_minor_text(s, python->version);
    wf_refuse(s, &compilers->verdict, WF_CODE_COMPILER,
              "must be compiled, and this Python has no headers: there is no Python.h in %s",
              python->include);
    WF_PUSHF(s, &compilers->hints,
             "install python%s-dev on Debian and Ubuntu, or python%s-devel on RPM systems", minor,
             minor);
}

int wf_find_compilers(wf_scope *s, wf_compilers *compilers, const wf_job *job,
                      const wf_question *question)
{
    const wf_targets *gpus = &question->choice->package->criteria.gpus;
    *compilers = (wf_compilers){wf_job_verdict(job), .supply = WF_NEW(s, wf_toolkit_supply)};
    if (job->host.python.include && !question->request->only_pins)
        judge_python_headers(s, compilers, &job->host.python);
    if (job->host.torch.stack.kind == WF_STACK_CPU)
        return WHEELFIT_OK;
    if (!gpus->count && wf_is_on_login_node(s, job))
        WF_PUSH(s, &compilers->hints, wf_sbatch_hint(s, job));

    wf_verdict installed = wf_job_verdict(job);
    compilers->toolkits = wf_judge_toolkits(s, &installed, &job->host, question->variant, gpus);
    if (!compilers->toolkits.count)
        WF_TRY(wf_toolkit_supply_plan(s, compilers->supply, job, question->variant, gpus));
    if (!compilers->supply->version)
        wf_verdict_merge(s, &compilers->verdict, &installed);
    if (compilers->supply->hint)
        WF_PUSH(s, &compilers->hints, compilers->supply->hint);
    else if (!compilers->toolkits.count)
        WF_PUSHF(s, &compilers->hints,
                 "install a toolkit for %s that supports the GPU, or name one with --toolkit",
                 wf_stack_text(s, &job->host.torch.stack));
    return WHEELFIT_OK;
}
