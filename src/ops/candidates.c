#include "ops/choose.h"

#include "net/git.h"
#include "net/url.h"

typedef bool file_test(const wf_candidate *file, const wf_choice *choice);

static bool is_asked_for(const wf_candidate *file, const wf_choice *choice)
{
    return !file->file.version ||
           wf_specifier_allows(choice->requirement.specifier, file->file.version);
}

static bool is_final(const wf_candidate *file, const wf_choice *choice)
{
    const wf_specifier *specifier = choice->requirement.specifier;
    return !wf_version_is_prerelease(file->file.version) ||
           (specifier && wf_specifier_names_prerelease(specifier));
}

static bool is_recent(const wf_candidate *file, const wf_choice *choice)
{
    const wf_recipe *recipe = choice->role.recipe;
    return !recipe || !recipe->oldest ||
           wf_version_compare(file->file.version, recipe->oldest) >= 0;
}

static wf_candidates passing(wf_scope *s, const wf_candidates *files, file_test *test,
                             const wf_choice *choice)
{
    wf_candidates kept = {.items = wf_alloc(s, (files->count + 1) * sizeof(wf_candidate *))};
    WF_EACH (file, *files)
        if (test(*file, choice))
            kept.items[kept.count++] = *file;
    return kept;
}

int wf_list_candidates(wf_scope *s, wf_candidates *candidates, wf_choice *choice, const wf_job *job)
{
    if (choice->direct) {
        *candidates = passing(s, &(wf_candidates){.items = &choice->direct, .count = 1},
                              is_asked_for, choice);
        return WHEELFIT_OK;
    }
    if (!choice->offer) {
        wf_offer *offer = WF_NEW(s, wf_offer);
        WF_TRY(wf_catalog_find(s, offer, job->catalog, choice->requirement.name,
                               choice->requirement.specifier));
        choice->offer = offer;
    }
    /* Old versions and pre-releases are taken only by a request that admits nothing else. */
    const wf_specifier *specifier = choice->requirement.specifier;
    *candidates = passing(s, &choice->offer->files, is_asked_for, choice);
    wf_candidates fewer = passing(s, candidates, is_recent, choice);
    if (fewer.count || !specifier || !specifier->clauses.count)
        *candidates = fewer;
    fewer = passing(s, candidates, is_final, choice);
    if (fewer.count)
        *candidates = fewer;
    wf_candidates_sort(s, candidates, &job->host);
    return WHEELFIT_OK;
}

/* A commit is its own hash, and a recipe vouches for its sources. */
static bool is_pinned_repository(wf_scope *s, const wf_candidate *file)
{
    return wf_equal(file->publisher, "recipe") ||
           (wf_starts_with(file->url, "git+") &&
            wf_git_is_commit(wf_git_location_parse(s, file->url).revision));
}

void wf_judge_provenance(wf_scope *s, wf_verdict *verdict, const wf_candidate *file,
                         const wf_choice *choice, const wf_job *job)
{
    const wf_specifier *specifier = choice->requirement.specifier;
    const wf_clause *pin = specifier ? wf_specifier_pin(specifier) : NULL;
    const char *yanked =
        file->yanked ? wf_format(s, "was yanked%s%s", *file->yanked ? ": " : "", file->yanked)
                     : NULL;
    if (yanked && pin && !pin->wildcard)
        wf_doubt(s, verdict, WF_CODE_YANKED, "%s", yanked);
    else if (yanked)
        wf_refuse(s, verdict, WF_CODE_YANKED, "%s", yanked);

    if (file->file.is_wheel)
        wf_judge_known_bad(s, verdict, choice->role.recipe, file, &choice->role.gpus);

    /* A file whose hash is not published is checked against these once it is here. */
    bool is_listed = file->sha256
                         ? wf_strings_have(&choice->hashes, file->sha256)
                         : choice->hashes.count && wf_source_kind_of(s, file->url) == WF_SDIST;
    if (job->installer.adds_nothing && !is_listed)
        wf_refuse(s, verdict, WF_CODE_NO_HASH, WF_HASH_UNLISTED);
    if (file->sha256 || choice->hashes.count || is_pinned_repository(s, file))
        return;
    if (job->options.require_hashes)
        wf_refuse(s, verdict, WF_CODE_NO_HASH,
                  "has no published hash, and --require-hashes is set");
    else if (job->purpose != WF_TO_LOCK && (!choice->direct || !wf_url_local_path(s, file->url)))
        wf_doubt(s, verdict, WF_CODE_NO_HASH, "has no published hash to check it against");
}
