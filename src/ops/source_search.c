#include "ops/source_search.h"

#include "execute/repository.h"
#include "ops/choose.h"

/* Which of its files a build asks for can depend on all of these. */
static const char *attempt_text(wf_scope *s, const wf_choice *choice, const wf_job *job,
                                const char *sha256, const wf_variant *variant)
{
    return wf_format(s, "%s %s %s %s", sha256, variant ? variant->name : "",
                     wf_stack_text(s, &job->host.torch.stack),
                     wf_targets_text(s, &choice->role.gpus));
}

void wf_remember_incomplete(wf_scope *s, const wf_choice *choice, const wf_job *job)
{
    WF_EACH (rejection, choice->rejected) {
        const wf_candidate *file = rejection->file;
        const wf_finding *problem = rejection->problems.items;
        if (problem->code != WF_CODE_NO_SOURCE || file->is_unbuildable ||
            !wf_candidate_is_of(file, choice->file->file.version))
            continue;
        const char *sha256 = wf_archive_likely_hash(s, &job->store, file);
        wf_json note = wf_json_new_document(s);
        wf_json_add_text(note, "cause", problem->message);
        if (sha256)
            wf_store_remember(note, &job->store, "incomplete",
                              attempt_text(s, choice, job, sha256, choice->reading.variant));
    }
}

static void judge_completeness(wf_scope *s, wf_verdict *verdict, const wf_choice *choice,
                               const wf_job *job, const wf_candidate *file,
                               const wf_variant *variant)
{
    const char *sha256 = choice->direct ? NULL : wf_archive_likely_hash(s, &job->store, file);
    const cJSON *note = sha256 ? wf_store_recall(s, &job->store, "incomplete",
                                                 attempt_text(s, choice, job, sha256, variant))
                               : NULL;
    if (file->is_unbuildable)
        wf_refuse(s, verdict, WF_CODE_NO_SOURCE, "is known not to build");
    else if (wf_json_text(note, "cause"))
        wf_refuse(s, verdict, WF_CODE_NO_SOURCE, "%s", wf_json_text(note, "cause"));
}

/* Takes the source if it can be built here, and rejects it if not. */
static bool accept_source(wf_scope *s, wf_choice *choice, const wf_job *job, wf_candidate *file)
{
    const wf_version *python = job->host.python.version;
    const wf_role *role = &choice->role;
    wf_verdict verdict = wf_job_verdict(job);
    const wf_variant *variant = wf_recipe_variant(role->recipe, file->file.version,
                                                  job->host.torch.stack.kind, &role->gpus);
    wf_judge_provenance(s, &verdict, file, choice, job);
    if (python && !wf_specifier_allows(file->needs.python, python))
        wf_refuse(s, &verdict, WF_CODE_PYTHON, "needs Python %s, this one is %s",
                  file->needs.python->text, python->text);
    if (role->recipe && !variant) {
        wf_refuse(s, &verdict, WF_CODE_GPU, "this version does not support %s",
                  role->gpus.count ? wf_targets_text(s, &role->gpus) : "this torch");
        variant = wf_recipe_variant(role->recipe, file->file.version, job->host.torch.stack.kind,
                                    &(wf_targets){0});
    }
    if (wf_fits(&verdict))
        judge_completeness(s, &verdict, choice, job, file, variant);
    if (!wf_fits(&verdict)) {
        wf_choice_reject(s, choice, file, verdict.problems);
        return false;
    }
    wf_verdict_merge(s, &choice->reading.verdict, &verdict);
    choice->reading.variant = variant;
    return true;
}

/* NULL if it has not been rejected. */
static const wf_findings *problems_of(const wf_choice *choice, const wf_candidate *file)
{
    WF_EACH (rejection, choice->rejected)
        if (rejection->file == file)
            return &rejection->problems;
    return NULL;
}

/*
 * An older sdist is no answer to one that has proved incomplete, as it was most likely packed the
 * same way. Then the search ends with that version, which goes to `incomplete`.
 */
static wf_candidate *first_source(wf_scope *s, const wf_version **incomplete, wf_choice *choice,
                                  const wf_job *job, const wf_candidates *candidates)
{
    *incomplete = NULL;
    WF_EACH (item, *candidates) {
        wf_candidate *file = *item;
        if (file->file.is_wheel || (*incomplete && !wf_candidate_is_of(file, *incomplete)))
            continue;
        if (!file->is_rejected && accept_source(s, choice, job, file))
            return file;
        const wf_findings *problems = problems_of(choice, file);
        if (problems && !file->is_unbuildable && wf_findings_have(problems, WF_CODE_NO_SOURCE))
            *incomplete = file->file.version;
    }
    return NULL;
}

/* The version's repository if it was tried, or a source refused for what that would share; or NULL.
 */
static const wf_rejection *dead_end(const wf_choice *choice, const wf_version *version)
{
    WF_EACH (rejection, choice->rejected) {
        const wf_candidate *file = rejection->file;
        const wf_findings *problems = &rejection->problems;
        if (!file->file.is_wheel && wf_candidate_is_of(file, version) &&
            (file->is_from_metadata || wf_findings_have(problems, WF_CODE_PYTHON) ||
             wf_findings_have(problems, WF_CODE_GPU)))
            return rejection;
    }
    return NULL;
}

/* The release to look for in its repository, or NULL. An exact request may name an unlisted one. */
static const wf_version *wanted_release(const wf_choice *choice, const wf_job *job,
                                        const wf_candidates *candidates)
{
    const wf_specifier *specifier = choice->requirement.specifier;
    const wf_clause *pin = specifier ? wf_specifier_pin(specifier) : NULL;
    const wf_role *role = &choice->role;
    if (pin && pin->version && !pin->wildcard) {
        /* A label asks for somebody's build, which no compile would give. */
        if (pin->version->local || !wf_specifier_allows(specifier, pin->version))
            return NULL;
        if (candidates->count)
            return candidates->items[0]->file.version;
        return choice->offer->files.count ? pin->version : NULL;
    }
    WF_EACH (item, *candidates) {
        const wf_candidate *file = *item;
        const wf_findings *problems = file->file.is_wheel ? NULL : problems_of(choice, file);
        if (!file->is_untrusted && !file->yanked &&
            (!problems || wf_findings_have(problems, WF_CODE_NO_SOURCE)) &&
            (!role->recipe || wf_recipe_variant(role->recipe, file->file.version,
                                                job->host.torch.stack.kind, &role->gpus)))
            return file->file.version;
    }
    return NULL;
}

static int give_up(wf_scope *s, wf_source_search *search, wf_choice *choice, const char *cause,
                   const char *hint)
{
    search->cause = cause;
    if (hint)
        WF_PUSH(s, &choice->hints, hint);
    return WHEELFIT_OK;
}

static int try_repository(wf_scope *s, wf_source_search *search, wf_choice *choice,
                          const wf_job *job)
{
    const wf_rejection *earlier = dead_end(choice, search->release);
    if (earlier)
        return give_up(s, search, choice, NULL,
                       wf_findings_have(&earlier->problems, WF_CODE_NO_SOURCE)
                           ? WF_HINT_NAME_REPOSITORY
                           : NULL);
    if (wf_equal(job->host.os, "windows"))
        return give_up(s, search, choice, "wheelfit compiles on Linux only", NULL);
    if (job->options.build == WF_BUILD_NEVER)
        return give_up(
            s, search, choice, "its repository was not sought, as compiling is ruled out",
            job->purpose == WF_TO_FETCH ? "pass --build auto to try its repository"
                                        : "leave out --build never to try its repository");
    if (job->options.require_hashes || job->installer.adds_nothing)
        return give_up(
            s, search, choice, "hashes are required, and a repository's tag has none",
            "pass its repository's URL and a commit, as in `wheelfit install git+URL@COMMIT`");

    wf_candidate *source;
    int status = wf_repository_find(s, &source, choice, job, search->release);
    if (status == WHEELFIT_MISFIT)
        return give_up(s, search, choice, wf_copy(s, wf_error_message(s)), WF_HINT_NAME_REPOSITORY);
    if (status == WHEELFIT_OK && accept_source(s, choice, job, source))
        search->source = source;
    return status;
}

int wf_search_source(wf_scope *s, wf_source_search *search, wf_choice *choice, const wf_job *job,
                     const wf_candidates *candidates)
{
    *search = (wf_source_search){0};
    search->source = first_source(s, &search->release, choice, job, candidates);
    if (search->source || choice->direct)
        return WHEELFIT_OK;
    if (!search->release)
        search->release = wanted_release(choice, job, candidates);
    return search->release ? try_repository(s, search, choice, job) : WHEELFIT_OK;
}
