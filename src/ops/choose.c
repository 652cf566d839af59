#include "ops/choose.h"

#include "fit/judge.h"
#include "wheel/cache.h"
#include "wheel/remote.h"

static void apply_variant_option(wf_scope *s, wf_role *role, const char *name)
{
    if (!role->recipe || !name)
        return;
    WF_EACH (variant, role->recipe->variants)
        if (wf_equal(variant->name, name)) {
            wf_recipe *narrowed = memcpy(WF_NEW(s, wf_recipe), role->recipe, sizeof *narrowed);
            narrowed->variants.items = variant;
            narrowed->variants.count = 1;
            role->recipe = narrowed;
            return;
        }
}

/* Whether an installed version is what the compile options ask for. */
static bool is_built_as_asked(wf_scope *s, const wf_build_record *build, const wf_choice *choice,
                              const wf_options *options)
{
    wf_strings gpus = wf_targets_names(s, &choice->role.gpus);
    bool is_alike = build->exists &&
                    wf_equal(wf_join(s, &build->gpus, " "), wf_join(s, &gpus, " ")) &&
                    wf_equal(wf_join(s, &build->without, " "), wf_join(s, &options->without, " "));
    if (options->variant && build->exists && !wf_equal(build->variant, options->variant))
        return false;
    return options->build != WF_BUILD_ALWAYS || !choice->is_requested || is_alike;
}

/* The installed version, if it can stay. */
static const wf_dist *keepable(wf_scope *s, wf_reading *reading, wf_choice *choice, wf_job *job)
{
    const wf_dist *dist = wf_dists_find(&job->environment.dists, choice->requirement.name);
    if (!dist || choice->direct || (job->options.reinstall && choice->is_requested) ||
        !wf_specifier_allows(choice->requirement.specifier, dist->version))
        return NULL;
    *reading = wf_gate_dist(s, job, &choice->role, dist);
    if (wf_fits(&reading->verdict))
        return is_built_as_asked(s, &reading->build, choice, &job->options) ? dist : NULL;
    WF_PUSH(s, &choice->hints,
            wf_format(s, "the installed %s does not fit: %s", dist->version->text,
                      reading->verdict.problems.items[0].message));
    return NULL;
}

static int find_metadata(wf_scope *s, const char **metadata, const wf_job *job,
                         const wf_candidate *file)
{
    const char *subject = file->sha256;
    *metadata =
        subject ? wf_json_text(wf_store_recall(s, &job->store, "metadata", subject), "text") : NULL;
    if (*metadata)
        return WHEELFIT_OK;
    WF_TRY(wf_about(s, file->filename, wf_wheel_fetch_metadata(s, metadata, job->net, file)));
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
    for (size_t i = 0; i < WF_COUNT(unread); i++)
        wf_verdict_skip(s, &reading.verdict, unread[i], "the wheel has not been downloaded");
    wf_judge_provenance(s, &reading.verdict, file, choice, job);
    return reading;
}

/* From the best evidence that is to be had without downloading the wheel. */
static int judge_wheel(wf_scope *s, wf_reading *reading, const wf_choice *choice, wf_job *job,
                       const wf_candidate *file)
{
    wf_wheel wheel;
    const char *metadata;
    *reading = judge_claims(s, &file->needs, choice, job, file);
    if (!wf_fits(&reading->verdict))
        return WHEELFIT_OK;
    if (wf_recall_wheel(s, &wheel, &job->store, file)) {
        WF_TRY(wf_gate_wheel(s, reading, job, &choice->role, file, &wheel));
        wf_judge_provenance(s, &reading->verdict, file, choice, job);
    } else if (!file->needs.torch) {
        wf_needs needs = file->needs;
        WF_TRY(find_metadata(s, &metadata, job, file));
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
        if (file->file.is_wheel || file->yanked)
            continue;
        WF_PUSH(s, &choice->hints,
                wf_format(s, "%s is newer, but has no wheel that fits and would need a compile",
                          file->file.version->text));
        return;
    }
}

static int choose_wheel(wf_scope *s, wf_choice *choice, wf_job *job,
                        const wf_candidates *candidates)
{
    WF_EACH (item, *candidates) {
        wf_candidate *file = *item;
        wf_reading reading;
        if (!file->file.is_wheel || wf_choice_has_rejected(choice, file))
            continue;
        WF_TRY(judge_wheel(s, &reading, choice, job, file));
        if (!wf_fits(&reading.verdict)) {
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
    return WHEELFIT_OK;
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

static int choose_file(wf_scope *s, wf_choice *choice, wf_job *job)
{
    wf_candidates candidates;
    WF_TRY(wf_list_candidates(s, &candidates, choice, job));
    bool must_compile =
        job->options.build == WF_BUILD_ALWAYS && choice->is_requested && !choice->direct;
    if (!must_compile)
        WF_TRY(choose_wheel(s, choice, job, &candidates));

    const wf_strings *unreachable = choice->direct ? &(wf_strings){0} : &choice->offer->unreachable;
    if (choice->action == WF_REFUSE && (must_compile || !unreachable->count))
        WF_TRY(wf_choose_source(s, choice, job, &candidates));
    /* The source that is down may be the one with a wheel. */
    if (choice->action == WF_REFUSE && unreachable->count &&
        (!must_compile || wf_findings_have(&choice->reading.verdict.problems, WF_CODE_NO_SOURCE)))
        return wf_fail(s, WHEELFIT_NETWORK, "%s\nhint: name another address for it with --mirror%s",
                       unreachable->items[0],
                       must_compile ? "" : ", or compile with --build always");
    WF_EACH (message, *unreachable)
        wf_strings_add_once(s, &choice->hints,
                            wf_format(s, "a source was passed over: %s", *message));
    return WHEELFIT_OK;
}

int wf_choose(wf_scope *s, wf_choice *choice, wf_job *job)
{
    choice->action = WF_REFUSE;
    choice->version = NULL;
    choice->hints = (wf_strings){0};
    choice->reading = (wf_reading){.verdict = wf_job_verdict(job)};
    apply_variant_option(s, &choice->role, job->options.variant);
    choice->role.gpus =
        wf_judge_package(s, &choice->reading.verdict, choice->role.recipe, &job->host);
    if (wf_findings_have(&choice->reading.verdict.problems, WF_CODE_NO_TORCH))
        WF_PUSH(s, &choice->hints,
                "install torch first, or name another environment with --python");
    if (!wf_fits(&choice->reading.verdict))
        return WHEELFIT_OK;

    wf_reading installed;
    const wf_dist *dist = keepable(s, &installed, choice, job);
    if (!dist || (job->options.upgrade && choice->is_requested))
        WF_TRY(choose_file(s, choice, job));
    if (dist &&
        (!choice->version || wf_version_compare_public(choice->version, dist->version) <= 0))
        keep(s, choice, dist, installed);
    return WHEELFIT_OK;
}
