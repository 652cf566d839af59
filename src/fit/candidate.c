#include "fit/candidate.h"

#include "fit/tags.h"

static int torch_distance(const wf_needs *needs, const wf_version *torch)
{
    enum { EXACT, OTHER_PATCH, RANGE, UNKNOWN };
    const wf_version *built_for = torch ? needs->built_for_torch : NULL;
    if (!needs->torch)
        return needs->ngc ? EXACT : UNKNOWN;
    if (built_for ? !wf_version_shares(built_for, torch, 2) : !wf_specifier_pin(needs->torch))
        return RANGE;
    return built_for && !wf_version_shares(built_for, torch, built_for->release.count) ? OTHER_PATCH
                                                                                       : EXACT;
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

static int generality(const wf_filename *file)
{
    return wf_tags_are_pure(&file->tags) + wf_strings_have(&file->tags.abis, "abi3") +
           2 * wf_strings_have(&file->tags.abis, "none");
}

int wf_candidate_compare(const wf_candidate *a, const wf_candidate *b, const wf_host *host)
{
    const wf_torch *torch = &host->torch;
    int order = wf_version_compare_public(b->file.version, a->file.version);
    if (order)
        return order;
    const int preferences[] = {
        WF_ORDER(a->yanked != NULL, b->yanked != NULL),
        /* A build with no GPU code fits any torch, but is not what a GPU torch is for. */
        WF_ORDER(a->needs.stack.kind == WF_STACK_CPU, b->needs.stack.kind == WF_STACK_CPU),
        WF_ORDER(torch_distance(&a->needs, torch->version),
                 torch_distance(&b->needs, torch->version)),
        WF_ORDER(a->order, b->order),
        WF_ORDER(cuda_distance(&a->needs.stack, &torch->stack),
                 cuda_distance(&b->needs.stack, &torch->stack)),
        WF_ORDER(!a->sha256, !b->sha256),
        WF_ORDER(generality(&a->file), generality(&b->file)),
        wf_build_tag_compare(b->file.build, a->file.build),
    };
    for (size_t i = 0; i < WF_COUNT(preferences); i++)
        if (preferences[i])
            return preferences[i];
    return strcmp(b->url, a->url);
}
