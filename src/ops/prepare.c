#include "ops/prepare.h"

#include "base/path.h"
#include "ops/choose.h"
#include "ops/dependencies.h"
#include "ops/source_search.h"
#include "wheel/cache.h"

/* Each try is a download, and a dependency that no version can have is not worth them all. */
enum { MOST_CONFLICTS = 4 };

static int check_all(wf_scope *s, const wf_choices *choices)
{
    WF_EACH (choice, *choices)
        WF_TRY(wf_choice_check(s, *choice));
    return WHEELFIT_OK;
}

static wf_choice *next_unchosen(const wf_choices *choices)
{
    WF_EACH (choice, *choices)
        if (!(*choice)->is_chosen)
            return *choice;
    return NULL;
}

int wf_plan_all(wf_scope *s, wf_choices *choices, wf_job *job)
{
    for (wf_choice *choice; (choice = next_unchosen(choices));) {
        wf_dependencies dependencies;
        WF_TRY(wf_choose(s, choice, job));
        WF_TRY(wf_dependencies_read(s, &dependencies, job, choice, choice->reading.metadata));
        WF_TRY(wf_dependencies_adopt(s, choice, choices, job, &dependencies));
    }
    return check_all(s, choices);
}

static void pass_over(wf_scope *s, wf_choice *choice, wf_findings problems)
{
    choice->is_chosen = false;
    wf_choice_reject(s, choice, choice->file, problems);
    wf_note(s, "Passing over %s",
            wf_rejection_text(s, &choice->rejected.items[choice->rejected.count - 1]));
}

/* The other wheels of a version require the same. */
static void pass_over_conflict(wf_scope *s, wf_choice *choice, bool gives_up)
{
    wf_findings problems = {0};
    wf_findings_add(s, &problems, WF_CODE_DEPENDENCY, wf_copy(s, wf_error_message(s)));
    pass_over(s, choice, problems);
    if (choice->offer)
        WF_EACH (file, choice->offer->files)
            if ((gives_up ||
                 wf_version_compare_public((*file)->file.version, choice->version) == 0) &&
                !(*file)->is_rejected)
                wf_choice_reject(s, choice, *file, problems);
}

static void refuse(wf_scope *s, wf_choice *choice, const char *subject, const wf_findings *problems)
{
    wf_findings named = {0};
    WF_EACH (problem, *problems)
        wf_findings_add(s, &named, problem->code, wf_format(s, "%s%s", subject, problem->message));
    choice->action = WF_REFUSE;
    choice->reading.verdict.problems = named;
}

/* Whether these very bytes are installed, and still fit. */
static bool is_installed(wf_scope *s, const wf_choice *choice, wf_job *job)
{
    const wf_dist *dist = wf_environment_own(&job->environment, choice->requirement.name);
    if (!dist || job->options.reinstall || job->purpose != WF_TO_INSTALL)
        return false;
    const cJSON *receipt = wf_json_peek(s, wf_path_join(s, dist->info, WF_RECEIPT));
    if (!wf_equal(wf_json_text(receipt, "sha256"), choice->wheel.sha256))
        return false;
    wf_reading reading = wf_gate_dist(s, job, &choice->role, dist);
    return wf_fits(&reading.verdict);
}

/* A publisher that gives no hashes may well have other files than the requirements file means. */
static bool is_stranger(const wf_choice *choice)
{
    if (!choice->offer || choice->direct || wf_strings_have(&choice->hashes, choice->wheel.sha256))
        return false;
    WF_EACH (other, choice->offer->files)
        if ((*other)->sha256 && wf_strings_have(&choice->hashes, (*other)->sha256))
            return true;
    return false;
}

static int fetch_and_gate(wf_scope *s, wf_choice *choice, wf_job *job)
{
    const wf_candidate *file = choice->action == WF_BUILD ? choice->built : choice->file;
    /* Without a published hash, the server must be asked whether it is still the same. */
    if (choice->action == WF_WHEEL && choice->reading.wheel && file->sha256) {
        choice->wheel = *choice->reading.wheel;
        return wf_about(s, file->filename, wf_wheel_check_identity(s, &choice->wheel, &file->file));
    }
    wf_findings warnings = choice->reading.verdict.warnings;
    WF_TRY(wf_fetch_wheel(s, &choice->wheel, job->net, &job->store, file));
    if (choice->action == WF_WHEEL && is_stranger(choice)) {
        wf_refuse(s, &choice->reading.verdict, WF_CODE_NO_HASH, WF_HASH_UNLISTED);
        return WHEELFIT_OK;
    }
    if (choice->action == WF_WHEEL)
        WF_TRY(wf_choice_check_hash(s, choice, choice->wheel.sha256));
    WF_TRY(wf_gate_wheel(s, &choice->reading, job, &choice->role, file, &choice->wheel));
    WF_EACH (warning, warnings)
        wf_findings_add(s, &choice->reading.verdict.warnings, warning->code, warning->message);
    return WHEELFIT_OK;
}

static void pass_over_source(wf_scope *s, wf_choice *choice, const char *cause)
{
    wf_findings problems = {0};
    wf_findings_add(s, &problems, WF_CODE_NO_SOURCE, cause);
    pass_over(s, choice, problems);
}

/* The user did not ask for this repository, so they must hear what led to it too. */
static int clone_or_pass_over(wf_scope *s, wf_choice *choice, const wf_job *job)
{
    int status = wf_source_fetch(s, &choice->source, job->net, &job->store, choice->file);
    if (status != WHEELFIT_NETWORK && status != WHEELFIT_USAGE)
        return status;
    const char *cause = wf_copy(s, wf_error_message(s));
    wf_skip(&cause, wf_format(s, "%s: ", choice->file->url));
    pass_over_source(s, choice, cause);
    return WHEELFIT_OK;
}

/* A listed source gives way to the next. For one that the user named, there is no next. */
static int handle_incomplete(wf_scope *s, wf_choice *choice)
{
    if (!choice->direct) {
        /* Choosing again clears the hints. */
        const char *cause = choice->reading.verdict.problems.items[0].message;
        pass_over_source(s, choice,
                         choice->hints.count
                             ? wf_format(s, "%s (%s)", cause, wf_join(s, &choice->hints, "; "))
                             : cause);
        return WHEELFIT_OK;
    }
    WF_PUSH(s, &choice->hints,
            choice->source.kind == WF_GIT
                ? "name another revision, or pass a folder that has what it lacks"
                : "pass its repository's URL, as in `wheelfit install git+URL@TAG`");
    return wf_choice_check(s, choice);
}

/* No build will show whether an sdist is whole, so a plainly hollow one is looked for. */
static int fetch_for_lock(wf_scope *s, wf_choice *choice, const wf_job *job)
{
    const char *missing = NULL;
    WF_TRY(wf_source_fetch(s, &choice->source, job->net, &job->store, choice->file));
    if (choice->source.kind == WF_SDIST && !choice->direct)
        WF_TRY(wf_sdist_find_missing(s, &missing, &job->store, choice->source.path));
    if (missing)
        pass_over_source(s, choice, wf_format(s, "its source lacks %s", missing));
    choice->is_prepared = !missing;
    return WHEELFIT_OK;
}

/* Compiles the source, or for a lock only fetches it. It may be passed over instead. */
static int try_source(wf_scope *s, wf_choice *choice, wf_choices *choices, wf_job *job)
{
    if (choice->file->is_from_metadata)
        WF_TRY(clone_or_pass_over(s, choice, job));
    if (choice->file->is_rejected)
        return WHEELFIT_OK;
    if (job->purpose == WF_TO_LOCK)
        return fetch_for_lock(s, choice, job);
    int status = wf_prepare_compile(s, choice, choices, job);
    if (status == WHEELFIT_OK && choice->file->is_from_metadata)
        wf_remember_incomplete(s, choice, job);
    bool is_incomplete = status == WHEELFIT_MISFIT && choice->action == WF_REFUSE &&
                         wf_findings_have(&choice->reading.verdict.problems, WF_CODE_NO_SOURCE);
    return is_incomplete ? handle_incomplete(s, choice) : status;
}

/* One try. Sets `is_prepared`, or refuses, or rejects the file so that the next try takes another.
 */
static int try_choice(wf_scope *s, wf_choice *choice, wf_choices *choices, wf_job *job,
                      size_t *conflicts)
{
    const wf_verdict *verdict = &choice->reading.verdict;
    if (choice->action == WF_BUILD) {
        WF_TRY(try_source(s, choice, choices, job));
        if (choice->is_prepared || choice->file->is_rejected)
            return WHEELFIT_OK;
    }
    WF_TRY(wf_choice_check(s, choice));
    if (choice->action != WF_KEEP)
        WF_TRY(fetch_and_gate(s, choice, job));
    if (!wf_fits(verdict)) {
        if (choice->action == WF_BUILD)
            refuse(s, choice, "the wheel that was compiled does not fit: ", &verdict->problems);
        else
            pass_over(s, choice, verdict->problems);
        return wf_choice_check(s, choice);
    }

    wf_dependencies dependencies;
    WF_TRY(wf_dependencies_read(s, &dependencies, job, choice, choice->reading.metadata));
    int status = wf_dependencies_check(s, &dependencies, job, choices);
    if (status == WHEELFIT_MISFIT && choice->action == WF_WHEEL) {
        pass_over_conflict(s, choice, ++*conflicts == MOST_CONFLICTS);
        return WHEELFIT_OK;
    }
    if (status == WHEELFIT_MISFIT) {
        wf_finding conflict = {WF_CODE_DEPENDENCY, wf_error_message(s)};
        refuse(s, choice, "", &(wf_findings){.items = &conflict, .count = 1});
        return wf_choice_check(s, choice);
    }
    WF_TRY(status);
    if (choice->action != WF_KEEP && is_installed(s, choice, job))
        choice->action = WF_KEEP;
    choice->is_prepared = true;
    return wf_dependencies_adopt(s, choice, choices, job, &dependencies);
}

static wf_choice *next_unprepared(const wf_choices *choices)
{
    WF_EACH (choice, *choices)
        if (!(*choice)->is_prepared)
            return *choice;
    return NULL;
}

/* Without a published hash, the server would be asked a second time. */
static int prefetch(wf_scope *s, const wf_choices *choices, const wf_job *job)
{
    wf_candidates wheels = {0};
    WF_EACH (choice, *choices)
        if ((*choice)->action == WF_WHEEL && !(*choice)->is_prepared && (*choice)->file->sha256 &&
            !(*choice)->reading.wheel)
            WF_PUSH(s, &wheels, (*choice)->file);
    return wheels.count > 1 ? wf_prefetch_wheels(s, job->net, &job->store, &wheels) : WHEELFIT_OK;
}

int wf_prepare_all(wf_scope *s, wf_choices *choices, wf_job *job)
{
    /* One refusal must not come after another package's hour of compiling. */
    WF_TRY(wf_plan_all(s, choices, job));
    WF_TRY(prefetch(s, choices, job));
    for (wf_choice *choice; (choice = next_unprepared(choices));) {
        size_t conflicts = 0;
        while (!choice->is_prepared) {
            if (!choice->is_chosen)
                WF_TRY(wf_choose(s, choice, job));
            WF_TRY(try_choice(s, choice, choices, job, &conflicts));
        }
    }
    return WHEELFIT_OK;
}
