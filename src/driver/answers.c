#include "driver/answers.h"

#include "artifact/compilers.h"
#include "artifact/source.h"
#include "artifact/torch.h"
#include "request/location.h"
#include "wheel/cache.h"

/* The first that includes a file is its kind, and the last takes the rest. */
static const wf_artifact_kind *const kinds[] = {&wf_wheel_kind, &wf_conda_kind,
                                                &wf_source_code_kind};

static int list_files(wf_scope *s, wf_lookup *lookup, const wf_job *job,
                      const wf_question *question)
{
    if (question->topic == WF_ASK_COMMUNITY) {
        *lookup = *question->choice->lookup;
        lookup->has_untrusted = true;
    }
    size_t count = lookup->files.count;
    for (size_t i = 0; i < WF_COUNT(kinds); i++)
        if (kinds[i]->list)
            WF_TRY(kinds[i]->list(s, lookup, job->catalog, question->choice));
    if (lookup->files.count > count)
        wf_candidates_sort(s, &lookup->files, &job->host);
    return WHEELFIT_OK;
}

static bool is_trusted(wf_scope *s, const wf_questioner *user, const wf_question *question)
{
    const char *text = wf_format(s,
                                 "No trusted publisher has a wheel of %s that fits. %s, a "
                                 "community publisher, has\n  %s\nTrust it this once?",
                                 question->name, question->file->publisher, question->file->url);
    return wf_downloads(question->request) && user->ask && user->ask(text, user->user);
}

static int locate(wf_scope *s, const void **answer, const wf_job *job, const wf_question *question)
{
    const wf_plan_request *request = question->request;
    const char *url = wf_copy(s, question->requirements.items->url);
    wf_candidate *file;
    WF_TRY(wf_adopt_location(s, &file, job, url, question->name));
    *answer = file;
    return wf_look_into(s, job, request, file, true, wf_strings_have(&request->editable_urls, url));
}

static const wf_artifact_kind *kind_of(const wf_candidate *file)
{
    size_t i = 0;
    while (i < WF_COUNT(kinds) - 1 && !kinds[i]->includes(file))
        i++;
    return kinds[i];
}

static int describe(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                    const wf_question *question)
{
    artifact->file = question->file;
    artifact->evidence = (wf_evidence){
        .next = WF_ASK_DOWNLOAD,
        .inspection = {.needs = question->file->needs, .verdict = wf_job_verdict(job)}};
    return kind_of(artifact->file)->describe(s, artifact, job, question);
}

static int examine_torch(wf_scope *s, wf_torch_fact *fact, wf_planner *self,
                         const wf_question *question)
{
    const wf_job *job = self->job;
    wf_unpacked_source *unpacked;
    switch (question->topic) {
    case WF_ASK_TORCHES:
        return wf_list_torches(s, &fact->lookup, job, question->name,
                               question->requirements.items->specifier);
    case WF_ASK_SOURCE_NEEDS:
        WF_TRY(wf_unpack_source(&unpacked, job, question->file));
        fact->metadata = unpacked->project.metadata;
        return WHEELFIT_OK;
    case WF_ASK_EXTENSIONS:
        wf_discover_named(s, self, &(wf_requirements){0});
        return WHEELFIT_OK;
    case WF_ASK_TORCH_DRY_RUN:
        wf_try_torch_lines(s, &fact->dry_run, job, question);
        return WHEELFIT_OK;
    default:
        WF_TRY(wf_torch_describe(s, &fact->build, job, wf_version_parse(s, question->version->text),
                                 question->file));
        return question->topic == WF_ASK_TORCH_CONTENTS ? wf_torch_look_inside(s, &fact->build, job)
                                                        : WHEELFIT_OK;
    }
}

/* Downloads the plan's wheels side by side. Without a published hash, the server would be asked
 * twice. */
static int prefetch(wf_scope *s, const wf_job *job, const wf_plan *plan)
{
    wf_candidates wheels = {0};
    WF_EACH (question, plan->questions)
        if (question->topic == WF_ASK_DOWNLOAD && wf_wheel_kind.includes(question->file) &&
            question->file->sha256 && !question->choice->evidence->is_gated &&
            !question->choice->follows_misfit)
            WF_PUSH(s, &wheels, (wf_candidate *)question->file);
    return wheels.count > 1 ? wf_prefetch_wheels(s, job->net, &job->store, &wheels) : WHEELFIT_OK;
}

/* Compiles the plan's sources under one scheduler. `next` is the question to go on with. */
static int compile_together(wf_scope *s, const wf_question **next, const wf_plan *plan)
{
    wf_builders builders = {0};
    const wf_builder *failed;
    WF_EACH (question, plan->questions)
        if (question->topic == WF_ASK_COMPILE)
            WF_PUSH(s, &builders, wf_artifact_of(question->choice)->build->builder);
    WF_TRY(wf_build_together(s, &failed, builders));
    /*
     * A build that has failed is concluded first, so that its error does not wait for the others.
     */
    WF_EACH (question, plan->questions)
        if (question->topic == WF_ASK_COMPILE &&
            wf_artifact_of(question->choice)->build->builder == failed)
            *next = question;
    return WHEELFIT_OK;
}

static void warn_of_old_libstdcxx(wf_scope *s, wf_planner *self)
{
    const wf_question *first =
        WF_FIRST(each, self->plan.questions,
                 each->topic == WF_ASK_COMPILE && wf_artifact_of(each->choice)->build->toolchain);
    if (first && !self->has_compared_libstdcxx)
        wf_warn_of_old_libstdcxx(s, &self->job->environment,
                                 wf_artifact_of(first->choice)->build->toolchain);
    self->has_compared_libstdcxx |= first != NULL;
}

/* These steps add to the evidence of a file that the plan has chosen. */
static int take_step(wf_scope *s, wf_planner *self, const wf_question *question)
{
    wf_job *job = self->job;
    const wf_artifact_kind *kind = kind_of(question->file);
    bool has_failed = false;
    if (question->topic == WF_ASK_DOWNLOAD) {
        WF_TRY(prefetch(s, job, &self->plan));
        return kind->download(s, wf_artifact_of(question->choice), job, question);
    }
    if (self->request->installs && !question->is_urgent)
        WF_TRY(wf_rehearse(s, &has_failed, job, &self->plan));
    if (has_failed)
        return WHEELFIT_OK;
    if (question->topic == WF_ASK_CONFIGURE)
        return kind->configure(s, wf_artifact_of(question->choice), job, question);
    warn_of_old_libstdcxx(s, self);
    WF_TRY(wf_build_old_releases(s, self));
    WF_TRY(compile_together(s, &question, &self->plan));
    return wf_concerning(s, question->name,
                         kind->compile(s, wf_artifact_of(question->choice), job, question));
}

/* The job for the host that the question is about, which may have a torch that is only supposed. */
static wf_job *job_for(wf_planner *self, const wf_question *question)
{
    const wf_host *host = question->request->host;
    if (host == &self->job->host)
        return self->job;
    if (!self->supposed || self->supposed->host.torch.version != host->torch.version)
        self->supposed = wf_job_with_torch(self->job, host->torch);
    return self->supposed;
}

/* Makes a zeroed answer of that type, for the step that fills it in. */
#define ANSWER(type) ((type *)(*answer = WF_NEW(s, type)))

static int find_answer(wf_scope *s, const void **answer, wf_planner *self,
                       const wf_question *question)
{
    wf_job *job = job_for(self, question);
    wf_package *package;
    wf_torch_fact *fact;
    switch (question->topic) {
    case WF_ASK_PACKAGE:
        *answer = package = wf_package_new(s, question->request, question->facts, question->name);
        package->unasked_publisher = wf_catalog_unasked_publisher(job->catalog, question->name);
        return WHEELFIT_OK;
    case WF_ASK_INSTALLED:
        return wf_examine_installed(s, ANSWER(wf_artifact), job, question);
    case WF_ASK_LOCATION:
        return locate(s, answer, job, question);
    case WF_ASK_LISTING:
    case WF_ASK_COMMUNITY:
        return list_files(s, ANSWER(wf_lookup), job, question);
    case WF_ASK_PERMISSION:
        return wf_job_permits(s, ANSWER(bool), job, question->file);
    case WF_ASK_TRUST:
        *ANSWER(bool) = is_trusted(s, &job->questioner, question);
        return WHEELFIT_OK;
    case WF_ASK_REPOSITORY:
        return wf_find_repository(s, ANSWER(wf_repository), job->net, &job->store, question);
    case WF_ASK_SHARED:
        return wf_find_shared_wheel(s, ANSWER(wf_shared_wheel), job, question);
    case WF_ASK_TOOLKITS:
        if (job->host.torch.stack.kind != WF_STACK_CPU)
            WF_TRY(wf_job_find_toolkits(job));
        return wf_find_compilers(s, ANSWER(wf_compilers), job, question);
    case WF_ASK_DESCRIPTION:
        return describe(s, ANSWER(wf_artifact), job, question);
    case WF_ASK_DRY_RUN:
        return wf_try_installer(s, answer, self, question);
    case WF_ASK_BINARIES:
        return wf_read_binaries(s, wf_artifact_of(question->choice), job, question);
    case WF_ASK_DOWNLOAD:
    case WF_ASK_CONFIGURE:
    case WF_ASK_COMPILE:
        return take_step(s, self, question);
    case WF_ASK_STAGING:
        WF_TRY(wf_stage_plan(s, self));
        /* If staging has widened the request, the question is asked again for the new one. */
        *answer = self->request == question->request ? self : NULL;
        return WHEELFIT_OK;
    default:
        fact = ANSWER(wf_torch_fact);
        fact->status = examine_torch(s, fact, self, question);
        if (fact->status || fact->dry_run.conflict)
            fact->error = wf_error_save(s);
        return wf_check_cancel(s);
    }
}

int wf_answer(wf_scope *s, wf_planner *self, const wf_question *question)
{
    const void *answer = NULL;
    WF_TRY(wf_concerning(s, question->name, find_answer(s, &answer, self, question)));
    if (answer)
        wf_facts_record(s, question, answer);
    return WHEELFIT_OK;
}
