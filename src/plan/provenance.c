/* Whether a file may be taken at all, whatever it holds: its hash, and the installer's rules. */
#include "plan/solver.h"

/* A hash that no listing can show is checked once the file is here. */
static bool may_be_listed(const wf_candidate *file, const wf_strings *hashes)
{
    if (file->is_folder || wf_starts_with(file->url, "git+"))
        return false;
    return file->sha256 ? WF_ANY(hash, *hashes, strchr(*hash, ':') || wf_equal(*hash, file->sha256))
                        : hashes->count > 0;
}

static void judge_hash(wf_scope *s, wf_verdict *verdict, const wf_plan_request *request,
                       const wf_choice *choice, const wf_candidate *file)
{
    const wf_strings *hashes = &choice->package->hashes;
    /* A lock has the hashes of its files, and a publisher those of the builds that stand in. */
    bool is_locked = file->is_locked || (choice->lookup && choice->lookup->is_locked);
    bool has_own = wf_candidate_has_strong_hash(file);
    if (hashes->count && !may_be_listed(file, hashes))
        wf_refuse(s, verdict, WF_CODE_NO_HASH, WF_HASH_UNLISTED);
    else if (request->is_hashed && !hashes->count && !(has_own && (is_locked || choice->direct)))
        wf_refuse(s, verdict, WF_CODE_NO_HASH, "hashes are required, and none is listed for it");
    /* A commit is its own hash. A recipe vouches for its sources, and the installer for the folder
     * that it has unpacked. */
    else if (has_own || hashes->count || file->is_commit || wf_equal(file->publisher, "recipe") ||
             (file->is_folder && request->policy.is_resolved))
        return;
    else if (request->require_hashes)
        wf_refuse(s, verdict, WF_CODE_NO_HASH,
                  "has no published hash, and --require-hashes is set");
    else if (!request->only_pins && !file->digests.count &&
             (!choice->direct || !wf_starts_with(file->url, "file:")))
        wf_doubt(s, verdict, WF_CODE_NO_HASH, "has no published hash to check it against");
}

void wf_judge_provenance(wf_scope *s, wf_verdict *verdict, const wf_plan_request *request,
                         const wf_choice *choice, const wf_candidate *file)
{
    const wf_package *package = choice->package;
    const wf_clause *pin = wf_specifier_pin(choice->requirement.specifier);
    const char *colon = file->yanked && *file->yanked ? ": " : "";
    if (file->yanked && pin && !pin->wildcard)
        wf_doubt(s, verdict, WF_CODE_YANKED, "was yanked%s%s", colon, file->yanked);
    else if (file->yanked)
        wf_refuse(s, verdict, WF_CODE_YANKED, "was yanked%s%s", colon, file->yanked);

    if (file->file.is_wheel)
        wf_judge_known_bad(s, verdict, package->criteria.recipe, file, &package->criteria.gpus);
    judge_hash(s, verdict, request, choice, file);
}

int wf_judge_permission(wf_scope *s, wf_verdict *verdict, const wf_solver *solver,
                        const wf_choice *choice, const wf_candidate *file)
{
    const wf_policy *policy = &solver->request->policy;
    if (file->file.is_wheel && (!choice->direct || policy->binds_named_files) &&
        !wf_policy_allows_wheel(policy, choice->package->name))
        wf_refuse(s, verdict, WF_CODE_EXCLUDED, "is a wheel, which `no-binary` rules out");
    if (!policy->restriction || choice->direct || !wf_fits(verdict))
        return WHEELFIT_OK;
    const bool *is_permitted;
    WF_TRY(wf_ask_about(s, &is_permitted, solver, choice, WF_ASK_PERMISSION, .file = file));
    if (!*is_permitted)
        wf_refuse(s, verdict, WF_CODE_EXCLUDED, "pip or uv would not take it, under %s",
                  policy->restriction);
    return WHEELFIT_OK;
}
