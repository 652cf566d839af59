#include "ops/choose.h"

#include "base/path.h"
#include "execute/trial.h"
#include "fit/judge.h"
#include "wheel/cache.h"
#include "wheel/remote.h"

/* Whether an installed version is what the compile options ask for. */
static bool is_built_as_asked(wf_scope *s, const wf_build_record *build, const wf_choice *choice,
                              const wf_options *options)
{
    wf_strings gpus = wf_targets_names(s, &choice->role.gpus);
    bool is_alike = build->exists &&
                    wf_equal(wf_join(s, &build->gpus, " "), wf_join(s, &gpus, " ")) &&
                    wf_equal(wf_join(s, &build->without, " "), wf_join(s, &choice->unwanted, " "));
    if (options->variant && build->exists && !wf_equal(build->variant, options->variant))
        return false;
    return options->build != WF_BUILD_ALWAYS || !choice->is_requested || is_alike;
}

static bool came_from(wf_scope *s, const wf_dist *dist, const wf_candidate *file)
{
    const cJSON *receipt = wf_json_peek(s, wf_path_join(s, dist->info, WF_RECEIPT));
    return file->sha256 && file->file.is_wheel &&
           wf_equal(wf_json_text(receipt, "sha256"), file->sha256);
}

/* A plan runs nothing, and a package whose dependencies are yet to come cannot be tried. */
static bool can_be_tried(wf_scope *s, const wf_reading *reading, const wf_choice *choice,
                         const wf_job *job)
{
    wf_requirements needed = {0};
    WF_PUSH(s, &needed, (wf_requirement){.name = choice->requirement.name});
    if (reading->variant)
        wf_requirements_select(s, &needed, &reading->variant->depends, &job->host.python.markers,
                               NULL);
    return wf_equal(job->command, "install") && choice->is_requested && !job->has_lines_left &&
           wf_requirements_met(s, &job->environment, &needed);
}

/* The installed version, if it can stay. */
static const wf_dist *keepable(wf_scope *s, wf_reading *reading, wf_choice *choice, wf_job *job)
{
    const char *name = choice->requirement.name;
    bool is_redirected = job->host.python.destination == WF_TARGET_FOLDER && choice->is_requested;
    const wf_dist *dist = is_redirected ? wf_environment_own(&job->environment, name)
                                        : wf_dists_find(&job->environment.dists, name);
    if (!dist || job->purpose != WF_TO_INSTALL ||
        (choice->direct && !came_from(s, dist, choice->direct)) ||
        (job->options.reinstall && choice->is_requested) ||
        !wf_specifier_allows(choice->requirement.specifier, dist->version))
        return NULL;
    *reading = wf_gate_dist(s, job, &choice->role, dist);
    if (wf_fits(&reading->verdict) && !is_built_as_asked(s, &reading->build, choice, &job->options))
        return NULL;
    if (wf_fits(&reading->verdict) && can_be_tried(s, reading, choice, job) &&
        wf_try_installed(s, &choice->import, reading, job, dist) != WHEELFIT_OK)
        wf_detail(s, "Not imported: %s", wf_error_message(s));
    if (wf_fits(&reading->verdict))
        return dist;
    WF_PUSH(s, &choice->hints,
            wf_format(s, "the installed %s does not fit: %s", dist->version->text,
                      reading->verdict.problems.items[0].message));
    return NULL;
}

int wf_find_metadata(wf_scope *s, const char **metadata, const wf_job *job,
                     const wf_candidate *file)
{
    const char *subject = file->sha256;
    *metadata =
        subject ? wf_json_text(wf_store_recall(s, &job->store, "metadata", subject), "text") : NULL;
    if (*metadata)
        return WHEELFIT_OK;
    WF_TRY(wf_wheel_fetch_metadata(s, metadata, job->net, file));
    if (subject && *metadata) {
        wf_json note = wf_json_new_document(s);
        wf_json_add_text(note, "text", *metadata);
        wf_store_remember(note, &job->store, "metadata", subject);
    }
    return WHEELFIT_OK;
}

static wf_reading judge_claims(wf_scope *s, const wf_needs *needs, const wf_choice *choice,
                               const wf_job *job, const wf_candidate *file)
{
    static const wf_code unread[] = {WF_CODE_LIBRARY, WF_CODE_LIBSTDCXX, WF_CODE_SYMBOL};
    wf_reading reading = {.needs = *needs, .verdict = wf_job_verdict(job)};
    reading.variant = wf_recipe_variant(choice->role.recipe, file->file.version,
                                        job->host.torch.stack.kind, &choice->role.gpus);
    wf_judge(s, &reading.verdict, needs, &job->host, &choice->role.gpus);
    if (!reading.variant && !needs->gpu_code_known &&
        wf_recipe_variant(choice->role.recipe, file->file.version, job->host.torch.stack.kind,
                          &(wf_targets){0}))
        wf_refuse(s, &reading.verdict, WF_CODE_GPU, "this version does not support %s",
                  wf_targets_text(s, &choice->role.gpus));
    for (size_t i = 0; i < WF_COUNT(unread); i++)
        wf_verdict_skip(s, &reading.verdict, unread[i], "the wheel has not been downloaded");
    if (!job->options.no_deps)
        wf_verdict_skip(s, &reading.verdict, WF_CODE_DEPENDENCY,
                        "the wheel has not been downloaded");
    wf_judge_provenance(s, &reading.verdict, file, choice, job);
    return reading;
}

int wf_judge_listed(wf_scope *s, wf_reading *reading, const wf_choice *choice, wf_job *job,
                    const wf_candidate *file)
{
    wf_wheel wheel;
    const char *metadata;
    *reading = judge_claims(s, &file->needs, choice, job, file);
    if (!wf_fits(&reading->verdict))
        return WHEELFIT_OK;
    if (wf_recall_wheel(s, &wheel, &job->store, file)) {
        WF_TRY(wf_gate_wheel(s, reading, job, &choice->role, file, &wheel));
        reading->wheel = memcpy(WF_NEW(s, wf_wheel), &wheel, sizeof wheel);
        wf_judge_provenance(s, &reading->verdict, file, choice, job);
    } else if (!file->needs.torch && !file->needs.ngc && !choice->role.is_incidental) {
        wf_needs needs = file->needs;
        int status = wf_find_metadata(s, &metadata, job, file);
        /* Offline, the download will say that it is missing, if it comes to that. */
        WF_TRY(status == WHEELFIT_NETWORK && (job->options.offline || file->is_untrusted)
                   ? WHEELFIT_OK
                   : status);
        WF_TRY(wf_about(s, file->filename, wf_needs_add_metadata(s, &needs, metadata, &job->host)));
        *reading = judge_claims(s, &needs, choice, job, file);
        reading->metadata = metadata;
    }
    return WHEELFIT_OK;
}

static void mention_newer_source(wf_scope *s, wf_choice *choice, const wf_candidates *candidates)
{
    WF_EACH (item, *candidates) {
        const wf_candidate *file = *item;
        if (wf_version_compare_public(file->file.version, choice->version) <= 0)
            return;
        if (file->file.is_wheel || file->yanked || file->is_rejected)
            continue;
        WF_PUSH(s, &choice->hints,
                wf_format(s, "%s is newer, but has no wheel that fits and would need a compile",
                          file->file.version->text));
        return;
    }
}

/* Most listed wheels are for other hosts, and claim the same as many others. */
static bool reject_by_claims(wf_scope *s, wf_choice *choice, wf_table *judged, const wf_job *job,
                             wf_candidate *file)
{
    bool is_new;
    wf_findings *problems =
        wf_table_at(s, &is_new, judged, WF_BYTES_OF(file->needs), sizeof *problems);
    if (is_new) {
        WF_SCOPE(scratch, s);
        wf_verdict verdict = wf_job_verdict(job);
        wf_judge(scratch, &verdict, &file->needs, &job->host, &choice->role.gpus);
        WF_EACH (problem, verdict.problems)
            WF_PUSH(s, problems, (wf_finding){problem->code, wf_copy(s, problem->message)});
    }
    if (problems->count)
        wf_choice_reject(s, choice, file, *problems);
    return problems->count;
}

static bool wins_trust(wf_scope *s, wf_choice *choice, wf_job *job, const wf_candidate *file)
{
    const wf_questioner *user = &job->questioner;
    if (!user->ask || wf_strings_have(&job->distrusted, file->publisher))
        return false;
    const char *question = wf_format(s,
                                     "No trusted publisher has a wheel of %s that fits. %s, a "
                                     "community publisher, has\n  %s\nTrust it this once?",
                                     choice->requirement.name, file->publisher, file->url);
    if (!user->ask(question, user->user)) {
        WF_PUSH(s, &job->distrusted, file->publisher);
        return false;
    }
    WF_EACH (other, choice->offer->files)
        (*other)->is_untrusted &= !wf_equal((*other)->publisher, file->publisher);
    return true;
}

/* The very wheel that is installed, and has just failed to import, would only be kept. */
static bool reject_by_import(wf_scope *s, wf_choice *choice, const wf_job *job, wf_candidate *file)
{
    if (choice->import.outcome != WF_SMOKE_FAILED || choice->import.missing ||
        job->allowed & 1u << WF_CODE_IMPORT ||
        !came_from(s, wf_dists_find(&job->environment.dists, choice->requirement.name), file))
        return false;
    wf_findings problems = {0};
    wf_findings_add(s, &problems, WF_CODE_IMPORT, choice->import.message);
    wf_choice_reject(s, choice, file, problems);
    return true;
}

static int choose_wheel(wf_scope *s, wf_choice *choice, wf_job *job,
                        const wf_candidates *candidates)
{
    wf_table judged = {0};
    WF_EACH (item, *candidates) {
        wf_candidate *file = *item;
        wf_reading reading;
        if (!file->file.is_wheel || file->is_rejected ||
            reject_by_claims(s, choice, &judged, job, file) ||
            reject_by_import(s, choice, job, file))
            continue;
        WF_TRY(wf_judge_listed(s, &reading, choice, job, file));
        if (wf_fits(&reading.verdict) && file->is_untrusted &&
            (job->allowed & 1u << WF_CODE_UNTRUSTED || !wins_trust(s, choice, job, file)))
            wf_refuse(s, &reading.verdict, WF_CODE_UNTRUSTED, "is from %s, which is not trusted",
                      file->publisher);
        if (!wf_fits(&reading.verdict)) {
            file->needs = reading.needs;
            wf_choice_reject(s, choice, file, reading.verdict.problems);
            continue;
        }
        wf_verdict_merge(s, &reading.verdict, &choice->reading.verdict);
        choice->action = WF_WHEEL;
        choice->file = file;
        choice->version = file->file.version;
        choice->reading = reading;
        mention_newer_source(s, choice, candidates);
        break;
    }
    return wf_check_cancel(s);
}

/* Community publishers are asked only when the alternative is a compile or a refusal. */
static int choose_any_wheel(wf_scope *s, wf_choice *choice, wf_job *job,
                            const wf_candidates *candidates)
{
    wf_candidates more;
    WF_TRY(choose_wheel(s, choice, job, candidates));
    if (choice->action == WF_WHEEL || choice->direct || choice->offer->has_untrusted)
        return WHEELFIT_OK;
    size_t count = choice->offer->files.count;
    WF_TRY(wf_catalog_find_untrusted(s, choice->offer, job->catalog, choice->requirement.name));
    if (choice->offer->files.count == count)
        return WHEELFIT_OK;
    WF_TRY(wf_list_candidates(s, &more, choice, job));
    return choose_wheel(s, choice, job, &more);
}

static void keep(wf_scope *s, wf_choice *choice, const wf_dist *dist, wf_reading reading)
{
    if (choice->action == WF_REFUSE && wf_fits(&choice->reading.verdict))
        wf_verdict_merge(s, &reading.verdict, &choice->reading.verdict);
    choice->action = WF_KEEP;
    choice->version = dist->version;
    choice->reading = reading;
    choice->hints.count = 0;
}

static void advise_publishers(wf_scope *s, wf_choice *choice, const wf_job *job, const char *name)
{
    const char *publisher = wf_catalog_unasked_publisher(job->catalog, name);
    if (publisher)
        WF_PUSH(
            s, &choice->hints,
            wf_format(s, "the publisher %s has the real %s, and was not asked: %s", publisher, name,
                      job->options.no_default_index ? "leave out --no-default-index"
                                                    : wf_format(s, "add --only %s", publisher)));
}

/* The newest source that has not been rejected, or NULL. */
static const wf_candidate *remaining_source(const wf_candidates *candidates)
{
    WF_EACH (file, *candidates)
        if (!(*file)->file.is_wheel && !(*file)->is_rejected && !(*file)->yanked)
            return *file;
    return NULL;
}

static void advise_on_placeholder(wf_scope *s, wf_choice *choice, const wf_job *job,
                                  const wf_candidates *candidates)
{
    const char *name = choice->requirement.name;
    if (wf_choice_met_placeholder(choice))
        advise_publishers(s, choice, job, name);
    if (!choice->lacked)
        return;
    const char *lacked = choice->lacked->requirement.name;
    if (choice->action == WF_WHEEL)
        WF_PUSH(s, &choice->hints,
                wf_format(
                    s, "a newer version requires %s, and the only one that fits " WF_IS_PLACEHOLDER,
                    lacked));
    advise_publishers(s, choice, job, lacked);
    const wf_candidate *source = remaining_source(candidates);
    if (choice->action == WF_REFUSE && source)
        WF_PUSH(s, &choice->hints,
                wf_format(s, "compile an older version: wheelfit install %s==%s", name,
                          wf_version_public_text(s, source->file.version)));
}

static int choose_file(wf_scope *s, wf_choice *choice, wf_job *job)
{
    wf_candidates candidates;
    WF_TRY(wf_list_candidates(s, &candidates, choice, job));
    bool must_compile =
        job->options.build == WF_BUILD_ALWAYS && choice->is_requested && !choice->direct;
    if (!must_compile)
        WF_TRY(choose_any_wheel(s, choice, job, &candidates));

    const wf_offer *offer = choice->direct ? &(wf_offer){0} : choice->offer;
    const __typeof__(offer->unreachable) *unreachable = &offer->unreachable;
    if (choice->action == WF_REFUSE && (must_compile || !unreachable->count))
        WF_TRY(wf_choose_source(s, choice, job, &candidates));
    advise_on_placeholder(s, choice, job, &candidates);
    if (choice->action != WF_WHEEL && !must_compile && !choice->direct)
        wf_advise(s, choice, job);
    if (choice->action == WF_REFUSE && !choice->direct && !choice->offer->files.count &&
        choice->offer->lacks_cached)
        return wf_fail(s, WHEELFIT_NETWORK,
                       "no listing of %s is in the cache, and --offline is set",
                       choice->requirement.name);
    /* The source that is down may be the one with a wheel. */
    if (choice->action == WF_REFUSE && unreachable->count &&
        (!must_compile || wf_findings_have(&choice->reading.verdict.problems, WF_CODE_NO_SOURCE)))
        return wf_fail(s, WHEELFIT_NETWORK, "%s\nhint: name another address for it with --mirror%s",
                       wf_error_format((char[WF_ERROR_TEXT_SIZE]){0}, unreachable->items[0]),
                       must_compile ? "" : ", or compile with --build always");
    WF_EACH (message, *unreachable)
        wf_strings_add_once(s, &choice->hints,
                            wf_format(s, "a source was passed over: %s", (*message)->message));
    return WHEELFIT_OK;
}

int wf_choose(wf_scope *s, wf_choice *choice, wf_job *job)
{
    choice->is_chosen = true;
    choice->action = WF_REFUSE;
    choice->version = NULL;
    choice->hints = (wf_strings){0};
    choice->reading = (wf_reading){.verdict = wf_job_verdict(job)};
    choice->role.is_incidental = !choice->is_requested && !choice->role.recipe;
    wf_role_keep_variant(s, &choice->role, job->options.variant);
    choice->role.gpus =
        wf_judge_package(s, &choice->reading.verdict, choice->role.recipe, &job->host);
    if (wf_findings_have(&choice->reading.verdict.problems, WF_CODE_NO_TORCH))
        WF_PUSH(
            s, &choice->hints,
            job->will_have_torch
                ? "`install -r` would install torch first; until then there is none to choose for"
                : "install torch first, or name another environment with --python");

    const wf_recipe *meant =
        choice->direct ? NULL : wf_catalog_lookalike(job->catalog, choice->requirement.name);
    if (meant && !wf_strings_have(wf_catalog_names(job->catalog), choice->requirement.name)) {
        wf_refuse(s, &choice->reading.verdict, WF_CODE_KNOWN_BAD,
                  "is another project than %s, or a stale copy of it", meant->name);
        WF_PUSH(s, &choice->hints, wf_format(s, "did you mean %s?", meant->name));
    }
    if (!wf_fits(&choice->reading.verdict))
        return WHEELFIT_OK;

    wf_reading installed;
    const wf_dist *dist = keepable(s, &installed, choice, job);
    if (!dist || (job->options.upgrade && choice->is_requested))
        WF_TRY(choose_file(s, choice, job));
    if (dist &&
        (!choice->version || wf_version_compare_public(choice->version, dist->version) <= 0))
        keep(s, choice, dist, installed);
    else
        choice->import = (wf_import){0};
    return WHEELFIT_OK;
}
