/* Asking pip or uv what it would install. */
#include "driver/answers.h"
#include "driver/installer_task.h"

/* To pip, a package whose page is down is one that does not exist. That must cost no version. */
static int check_reachable(wf_scope *s, wf_dry_run *dry_run, const wf_job *job)
{
    const char *name = dry_run->unfound;
    wf_lookup lookup;
    WF_TRY(wf_catalog_find(s, &lookup, job->catalog, name, NULL));
    if (lookup.unreachable.count)
        return wf_fail_with(s, WHEELFIT_NETWORK, lookup.unreachable.items[0]);
    dry_run->is_unfound_listed = WF_ANY(file, lookup.files, wf_equal((*file)->publisher, "pypi"));
    bool is_remote = lookup.lacks_cached;
    WF_EACH (file, lookup.files)
        is_remote = is_remote || !wf_starts_with((*file)->url, "file:");
    return job->options.offline && is_remote
               ? wf_fail(s, WHEELFIT_NETWORK, "%s is not installed, and --offline is set", name)
               : WHEELFIT_OK;
}

int wf_try_installer(wf_scope *s, const void **answer, wf_planner *self,
                     const wf_question *question)
{
    const wf_plan_request *request = self->request;
    wf_discover_named(s, self, &question->requirements);
    if (self->request == request)
        wf_request_damaged(s, self, &question->requirements);
    if (self->request != request)
        return WHEELFIT_OK;
    wf_dry_run *dry_run = WF_NEW(s, wf_dry_run);
    wf_pip_task task =
        wf_pip_task_for(s, self->job, request, &question->planned, &question->requirements);
    int status = wf_pip_try(s, dry_run, &self->job->pip, &task);
    const wf_error *error = wf_error_save(s);
    wf_discover_in_dry_run(s, self, dry_run, question);
    if (self->request != request)
        return WHEELFIT_OK;
    wf_fail_with(s, status, error);
    *answer = dry_run;
    self->blamed_lines = dry_run->blamed_lines;
    wf_strings_extend(s, &self->blamed_requirements, dry_run->blamed_requirements.items);
    if (status == WHEELFIT_OK && dry_run->unfound)
        status = check_reachable(s, dry_run, self->job);
    /* The conflict may be for want of a source whose build has yet to name it. */
    if (status == WHEELFIT_OK && dry_run->conflict && task.given.count < question->planned.count)
        status = wf_fail(s, WHEELFIT_MISFIT, "%s", dry_run->conflict);
    if (status == WHEELFIT_OK || wf_downloads(request))
        return status;
    /* A plan that installs nothing is still of use without its dry run. */
    char text[WF_ERROR_TEXT_SIZE];
    self->dry_run_status = status;
    self->dry_run_error = wf_error_save(s);
    *dry_run = (wf_dry_run){.failure = wf_copy(s, wf_error_format(text, self->dry_run_error))};
    return wf_check_cancel(s);
}

/* Only the options are left, so that no other line has a say in which torch is taken. */
static wf_pip_task without_requirements(wf_scope *s, const wf_pip_task *whole, bool is_hashed)
{
    wf_pip_task task = {.extensions = whole->extensions, .options = whole->options};
    WF_EACH (line, whole->lines)
        if (**line == '-' && !wf_starts_with(*line, "-e") && !wf_starts_with(*line, "--editable"))
            WF_PUSH(s, &task.lines, *line);
    if (is_hashed)
        wf_strings_add_once(s, &task.options, "--no-deps");
    return task;
}

void wf_try_torch_lines(wf_scope *s, wf_dry_run *dry_run, const wf_job *job,
                        const wf_question *question)
{
    wf_pip_task task = wf_torch_task_for(s, job, question->request, &question->requirements);
    wf_strings first = wf_torch_lines(s, job->net, &task, &question->lines, question->file);
    if (question->is_alone)
        task = without_requirements(s, &task, question->request->is_hashed);
    WF_EACH (line, first)
        wf_strings_add_once(s, &task.lines, *line);
    /* Were an extension's source opened, its setup.py would stop for want of torch. */
    WF_EACH (name, task.extensions)
        WF_PUSHF(s, &task.options, "--only-binary=%s", *name);
    task.has_unread_lines = true;
    if (wf_pip_try(s, dry_run, &job->pip, &task) != WHEELFIT_OK)
        wf_detail(s, "No dry run for torch: %s", wf_error_message(s));
}
