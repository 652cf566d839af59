#include "fit/candidate.h"

#include "base/hash.h"
#include "fit/judge.h"

bool wf_candidate_is_of(const wf_candidate *file, const wf_version *version)
{
    return version && file->file.version &&
           wf_version_compare_public(file->file.version, version) == 0;
}

int wf_candidate_add_hash(wf_scope *s, wf_candidate *file, const char *algorithm, const char *hex)
{
    const char *digest;
    WF_TRY(wf_digest_parse(s, &digest, algorithm, hex));
    const char *sha256 = wf_after(digest, "sha256:");
    if (sha256 && (!file->sha256 || wf_equal(file->sha256, sha256)))
        file->sha256 = sha256;
    else
        wf_strings_add_once(s, &file->digests, digest);
    return WHEELFIT_OK;
}

bool wf_candidate_has_strong_hash(const wf_candidate *file)
{
    return file->sha256 || WF_ANY(digest, file->digests, wf_digest_is_strong(*digest));
}

static int torch_distance(const wf_needs *needs, const wf_version *torch)
{
    enum { EXACT, OTHER_PATCH, RANGE, UNKNOWN };
    const wf_version *built_for = torch ? needs->built_for_torch : NULL;
    if (!needs->torch)
        return needs->ngc ? EXACT : UNKNOWN;
    if (built_for ? !wf_version_shares(built_for, torch, 2) : !wf_specifier_pin(needs->torch))
        return RANGE;
    if (built_for && !wf_version_shares(built_for, torch, built_for->release.count))
        return OTHER_PATCH;
    return EXACT;
}

/* Between two minors equally far away the older wins, since it asks less of torch's libcudart. */
static uint64_t cuda_distance(const wf_stack *built, const wf_stack *torch)
{
    if (!built->version || !torch->version)
        return UINT64_MAX;
    if (built->version->release.count == 1)
        return 1;
    uint64_t minor = wf_version_part(built->version, 1), own = wf_version_part(torch->version, 1);
    return minor > own ? 2 * (minor - own) + 1 : 2 * (own - minor);
}

static unsigned generality(const wf_tags *tags)
{
    if (!tags)
        return 0;
    return wf_tags_are_pure(tags) + wf_strings_have(&tags->abis, "abi3") +
           2u * wf_strings_have(&tags->abis, "none");
}

/* What a comparison needs of a file, worked out once. */
typedef struct {
    uint64_t release; /* its first numbers, if they fit; else 0 */
    const wf_version *version;
    uint64_t penalties; /* the graver ones in the higher bits */
    wf_candidate *file;
} rank;

static uint64_t packed_release(const wf_version *version)
{
    uint64_t packed = 0;
    for (size_t i = 0; i < 4; i++) {
        if (version->epoch || wf_version_part(version, i) > UINT16_MAX)
            return 0;
        packed = packed << 16 | wf_version_part(version, i);
    }
    return packed;
}

static rank rank_of(const wf_candidate *file, const wf_torch *torch)
{
    const struct {
        uint64_t value, limit;
    } penalties[] = {
        {file->yanked != NULL, 1},
        /* A build with no GPU code fits any torch, but is not what a GPU torch is for. */
        {file->needs.stack.kind == WF_STACK_CPU, 1},
        {(uint64_t)torch_distance(&file->needs, torch->version), 3},
        {file->order, UINT32_MAX},
        {cuda_distance(&file->needs.stack, &torch->stack), UINT8_MAX},
        {!wf_candidate_has_strong_hash(file), 1},
        {generality(file->file.tags), 7},
    };
    rank r = {packed_release(file->file.version), file->file.version, 0, (wf_candidate *)file};
    for (size_t i = 0; i < WF_COUNT(penalties); i++)
        r.penalties =
            r.penalties * (penalties[i].limit + 1) + WF_MIN(penalties[i].value, penalties[i].limit);
    return r;
}

static int by_rank(const void *left, const void *right)
{
    const rank *a = left, *b = right;
    if (a->release && b->release && a->release != b->release)
        return WF_ORDER(b->release, a->release);
    int order = a->version == b->version ? 0 : wf_version_compare_public(b->version, a->version);
    if (!order)
        order = WF_ORDER(a->penalties, b->penalties);
    if (!order)
        order = wf_build_tag_compare(b->file->file.build, a->file->file.build);
    return order ? order : strcmp(b->file->url, a->file->url);
}

void wf_candidates_sort(wf_scope *s, wf_candidates *candidates, const wf_host *host)
{
    /* A lone file may have no version yet, and so cannot be ranked. */
    if (candidates->count < 2)
        return;
    WF_SCOPE(scratch, s);
    rank *ranks = wf_alloc(scratch, candidates->count * sizeof *ranks);
    for (size_t i = 0; i < candidates->count; i++)
        ranks[i] = rank_of(candidates->items[i], &host->torch);
    qsort(ranks, candidates->count, sizeof *ranks, by_rank);
    for (size_t i = 0; i < candidates->count; i++)
        candidates->items[i] = ranks[i].file;
}
