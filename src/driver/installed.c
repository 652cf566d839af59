/* What is installed under a package's name, and whether it still fits. */
#include "artifact/receipt.h"
#include "artifact/testing.h"
#include "base/path.h"
#include "driver/answers.h"

/* Only one that could be kept is worth an import, and only once its dependencies are there. */
static bool is_worth_importing(wf_scope *s, const wf_evidence *installed, const wf_choice *choice,
                               const wf_job *job)
{
    wf_requirements needed = {0};
    WF_PUSH(s, &needed,
            (wf_requirement){choice->package->name, .specifier = choice->requirement.specifier});
    if (installed->inspection.variant)
        wf_requirements_select(s, &needed, &installed->inspection.variant->depends,
                               &job->host.python.markers, NULL);
    return choice->package->is_requested && wf_fits(&installed->inspection.verdict) &&
           (!choice->direct ||
            (installed->sha256 && wf_equal(installed->sha256, choice->direct->sha256))) &&
           wf_requirements_met(s, &job->environment, &needed);
}

/* Under a lock, the same version from a URL, a folder or a fork is another package. */
static bool departs_from_lock(wf_scope *s, const wf_job *job, const wf_dist *dist,
                              const cJSON *receipt)
{
    wf_candidates locked = wf_catalog_locked(s, job->catalog, dist->name);
    const char *sha256 = wf_json_text(wf_json_get(receipt, "source"), "sha256");
    if (!locked.count || wf_dist_info(s, dist, "direct_url.json"))
        return locked.count;
    /* A lock with only an sdist is also met by a prebuilt wheel that has stood in for it. */
    if (receipt && !WF_ANY(file, locked, (*file)->file.is_wheel))
        return false;
    return !WF_ANY(file, locked,
                   sha256 && (*file)->sha256
                       ? wf_equal(sha256, (*file)->sha256)
                       : wf_version_compare(dist->version, (*file)->file.version) == 0);
}

int wf_examine_installed(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                         const wf_question *question)
{
    const wf_package *package = question->choice->package;
    wf_evidence *installed = &artifact->evidence;
    const wf_dist *dist = job->host.python.destination == WF_TARGET_FOLDER && package->is_requested
                              ? wf_environment_own(&job->environment, package->name)
                              : wf_dists_find(&job->environment.dists, package->name);
    if (!dist)
        return WHEELFIT_OK;
    const cJSON *receipt = wf_dist_receipt(s, dist);
    if (departs_from_lock(s, job, dist, receipt))
        return WHEELFIT_OK;
    /* An editable that its author has compiled by hand must not give way to an index's wheel. */
    *installed = (wf_evidence){
        .next = WF_ASK_NOTHING,
        .inspection = question->choice->direct
                          ? wf_gate_dist(s, &job->environment, &package->criteria, dist)
                          : wf_gate_dist_as_it_is(s, &job->environment, &package->criteria, dist),
        .is_gated = true,
        .is_stale = wf_receipt_is_stale(s, receipt, job, package),
        .version = dist->version,
        .sha256 = wf_json_text(receipt, "sha256"),
        .origin = wf_json_text(receipt, "origin"),
    };
    wf_judge_overwritten(s, &installed->inspection.verdict, job, question->request, dist);
    if (question->request->installs && is_worth_importing(s, installed, question->choice, job) &&
        wf_try_installed(s, &artifact->import, &installed->inspection, job, dist) != WHEELFIT_OK)
        wf_detail(s, "Not imported: %s", wf_error_message(s));
    installed->fails_import =
        wf_findings_have(&installed->inspection.verdict.problems, WF_CODE_IMPORT);
    return WHEELFIT_OK;
}
