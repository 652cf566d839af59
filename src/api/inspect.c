/* `probe` and `inspect`: what a host offers, and what a file needs of it. */
#include "api/context.h"
#include "artifact/artifact.h"
#include "base/file.h"
#include "host/audit.h"
#include "host/profile.h"
#include "net/url.h"
#include "request/location.h"
#include "wheel/cache.h"

static int check_tests(wf_scope *s, const wf_host *host)
{
    if (!host->gpus.count || !host->gpus.items[0].test)
        return wf_fail(s, WHEELFIT_MISFIT, "there is no GPU to test%s%s",
                       host->driver.message ? ": " : "",
                       host->driver.message ? host->driver.message : "");
    WF_EACH (gpu, host->gpus)
        if (!wf_equal(gpu->test, "passed"))
            return wf_fail(s, WHEELFIT_MISFIT, "the test kernel failed on %s: %s", gpu->name,
                           gpu->test);
    return WHEELFIT_OK;
}

static int probe(wf_scope *s, const wf_call *call)
{
    const wf_options *options = call->options;
    if (options->test && (options->gpu || options->host))
        return wf_fail(s, WHEELFIT_USAGE,
                       "--test tries this machine's GPUs, so it excludes --gpu and --host");
    wf_job *job;
    WF_TRY(wf_job_probe(s, &job, call,
                        (wf_probe_settings){.driver.test = options->test, .find_toolkits = true}));
    wf_profile_write(call->document, &job->host);
    return options->test ? check_tests(s, &job->host) : WHEELFIT_OK;
}

int wheelfit_probe(wheelfit *wf)
{
    return wf_operate(wf, "probe", probe, NULL);
}

static int inspect_wheel(wf_scope *s, wf_inspection *inspection, const wf_job *job,
                         const char *location)
{
    const wf_candidate *file = wf_catalog_adopt(s, job->catalog, location);
    if (!file || !file->file.is_wheel)
        return wf_fail(s, WHEELFIT_USAGE,
                       "%s is not a shared library, and does not have a wheel's file name",
                       wf_url_strip_credentials(s, NULL, location));
    wf_artifact artifact = {.file = file, .wheel_file = file};
    wf_verdict package = wf_job_verdict(job);
    wf_criteria criteria = wf_job_criteria(s, job, file->file.name);
    criteria.gpus = wf_judge_package(s, &package, criteria.recipe, &job->host);
    WF_TRY(file->is_conda ? wf_bring_conda(s, &artifact, job->net, &job->store)
                          : wf_fetch_wheel(s, &artifact.wheel, job->net, &job->store, file));
    WF_TRY(wf_gate_wheel(s, inspection, &job->environment, &criteria, artifact.wheel_file,
                         &artifact.wheel));
    wf_judge_known_bad(s, &package, criteria.recipe, file, &criteria.gpus);
    wf_verdict_merge(s, &inspection->verdict, &package);
    return WHEELFIT_OK;
}

static int inspect_library(wf_scope *s, wf_inspection *inspection, const wf_job *job,
                           const char *path)
{
    wf_library library = {.path = path, .file = path, .name = wf_path_name(path)};
    wf_bytes content;
    WF_TRY(wf_file_map(s, &content, path));
    WF_TRY(wf_about(s, library.name, wf_library_read(s, &library, content)));
    *inspection = (wf_inspection){.verdict = wf_job_verdict(job)};
    WF_PUSH(s, &inspection->libraries, library);
    wf_targets gpus = library.links_torch
                          ? wf_judge_package(s, &inspection->verdict, NULL, &job->host)
                          : wf_host_targets(s, &job->host);
    wf_audit(
        s, &inspection->verdict, &inspection->needs, &inspection->libraries,
        &(wf_audit_context){&job->host, wf_environment_runtime(&job->environment), NULL, &gpus});
    return WHEELFIT_OK;
}

static bool is_library(wf_scope *s, const char *path)
{
    wf_bytes content;
    return wf_library_names_of("linux")(path) || wf_library_names_of("windows")(path) ||
           (!wf_ends_with(path, ".whl") && wf_file_map(s, &content, path) == WHEELFIT_OK &&
            (wf_is_elf(content) || wf_is_pe(content)));
}

static int inspect(wf_scope *s, const wf_call *call)
{
    if (!call->arguments.count)
        return wf_fail(s, WHEELFIT_USAGE, "name a wheel or a shared object");
    const char *location = call->arguments.items[0];
    const char *path = wf_url_local_path(s, wf_url_from_location(s, location));
    if (path && !wf_is_file(path))
        return wf_fail(s, WHEELFIT_USAGE, "there is no file %s", location);

    wf_job *job;
    const wf_options *options = call->options;
    WF_TRY(wf_job_open(s, &job, call,
                       (wf_probe_settings){.profile_is_whole = !options->python,
                                           .python_is_optional = true,
                                           .may_recall_python = true}));
    /* A Python that nobody named and that has no torch is not the host that is meant. */
    if (!options->python && !options->host && job->host.torch.installed == WF_NO) {
        job->host.python = (wf_python){0};
        job->host.torch.installed = WF_UNKNOWN;
    }
    wf_inspection inspection;
    WF_TRY(path && is_library(s, path) ? inspect_library(s, &inspection, job, path)
                                       : inspect_wheel(s, &inspection, job, location));
    wf_inspection_write(call->document, &inspection);
    if (!wf_fits(&inspection.verdict))
        return wf_fail(s, WHEELFIT_MISFIT, "it does not fit: %s",
                       inspection.verdict.problems.items[0].message);
    return WHEELFIT_OK;
}

int wheelfit_inspect(wheelfit *wf, const char *file)
{
    return wf_operate(wf, "inspect", inspect, (const char *[]){file, NULL});
}
