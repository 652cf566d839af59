/* Whether a wheel fits: by its claims first, and then by the best evidence that there is. */
#include "fit/judge.h"
#include "plan/solver.h"

static const wf_variant *variant_of(const wf_choice *choice, const wf_candidate *file,
                                    const wf_host *host, const wf_targets *gpus)
{
    return wf_recipe_variant(choice->package->criteria.recipe, file->file.version,
                             host->torch.stack.kind, gpus);
}

static wf_verdict judge_claims(wf_scope *s, const wf_needs *needs, const wf_plan_request *request,
                               const wf_choice *choice, const wf_candidate *file)
{
    static const wf_code unread[] = {WF_CODE_LIBRARY, WF_CODE_LIBSTDCXX, WF_CODE_SYMBOL};
    const wf_targets *gpus = &choice->package->criteria.gpus;
    wf_verdict verdict = {.allowed = request->allowed};
    wf_judge(s, &verdict, needs, request->host, gpus);
    if (!needs->gpu_code_known && !variant_of(choice, file, request->host, gpus) &&
        variant_of(choice, file, request->host, &(wf_targets){0}))
        wf_refuse(s, &verdict, WF_CODE_GPU, "this version does not support %s",
                  wf_targets_text(s, gpus));
    for (size_t i = 0; i < WF_COUNT(unread); i++)
        wf_verdict_skip(s, &verdict, unread[i], "the wheel has not been downloaded");
    return verdict;
}

int wf_judge_wheel(wf_scope *s, wf_verdict *verdict, const wf_evidence **evidence,
                   const wf_solver *solver, const wf_choice *choice, const wf_candidate *file,
                   bool is_for_advice)
{
    *evidence = NULL;
    *verdict = judge_claims(s, &file->needs, solver->request, choice, file);
    wf_judge_provenance(s, verdict, solver->request, choice, file);
    WF_TRY(wf_judge_permission(s, verdict, solver, choice, file));
    if (!wf_fits(verdict))
        return WHEELFIT_OK;
    WF_TRY(wf_ask_about(s, evidence, solver, choice, WF_ASK_DESCRIPTION, .file = file,
                        .is_for_advice = is_for_advice));
    const wf_evidence *found = *evidence;
    *verdict = found->is_gated
                   ? found->inspection.verdict
                   : judge_claims(s, &found->inspection.needs, solver->request, choice, file);
    if (!found->is_gated)
        wf_verdict_merge(s, verdict, &found->inspection.verdict);
    wf_judge_provenance(s, verdict, solver->request, choice, file);
    return WHEELFIT_OK;
}

/* Most listed wheels are for other hosts, and claim the same as many others. */
static bool reject_by_claims(wf_scope *s, wf_chooser *self, const wf_candidate *file)
{
    const wf_plan_request *request = self->solver->request;
    bool is_new;
    wf_bytes claims = WF_BYTES_OF(file->needs);
    if (self->fitting && memcmp(self->fitting, claims.data, claims.size) == 0)
        return false;
    wf_findings *problems = wf_table_at(s, &is_new, &self->judged, claims, sizeof *problems);
    if (is_new) {
        WF_SCOPE(scratch, s);
        wf_verdict verdict = {.allowed = request->allowed};
        wf_judge(scratch, &verdict, &file->needs, request->host,
                 &self->choice->package->criteria.gpus);
        WF_EACH (problem, verdict.problems)
            WF_PUSH(s, problems, (wf_finding){problem->code, wf_copy(s, problem->message)});
    }
    if (problems->count)
        wf_reject(s, self->choice, file, *problems);
    else
        self->fitting = &file->needs;
    return problems->count;
}

static int judge_trust(wf_scope *s, wf_verdict *verdict, const wf_chooser *self,
                       const wf_candidate *file)
{
    const bool *is_trusted = &(bool){false};
    if (!(verdict->allowed & 1u << WF_CODE_UNTRUSTED))
        WF_TRY(
            wf_ask_about(s, &is_trusted, self->solver, self->choice, WF_ASK_TRUST, .file = file));
    if (!*is_trusted)
        wf_refuse(s, verdict, WF_CODE_UNTRUSTED, "is from %s, which is not trusted",
                  file->publisher);
    return WHEELFIT_OK;
}

/* Any number of wheels may claim to fit. Those that name their torch have a count of their own. */
static void count_misfit(wf_scope *s, wf_verdict *verdict, wf_chooser *self,
                         const wf_candidate *file, const wf_evidence *evidence)
{
    enum { MOST_MISFITS = 10 };
    const wf_specifier *torch = evidence->inspection.needs.torch;
    const wf_findings *problems = &evidence->inspection.verdict.problems;
    size_t *count = &self->misfits[file->needs.torch || wf_specifier_pin(torch)];
    /* A cached wheel is gated even where its metadata would have done. */
    if (evidence->is_gated && problems->count && !wf_findings_have(problems, WF_CODE_TORCH) &&
        !wf_findings_have(problems, WF_CODE_NO_HASH))
        ++*count;
    if (evidence->is_gated || !wf_fits(verdict) || *count < MOST_MISFITS)
        return;
    wf_refuse(s, verdict, WF_CODE_UNREAD,
              "was not examined, since the %d wheels before it were examined and none fits",
              MOST_MISFITS);
    wf_strings_add_once(s, &self->choice->hints,
                        "to have older wheels examined, ask for an older version");
}

static int try_wheel(wf_scope *s, wf_chooser *self, const wf_candidate *file)
{
    wf_choice *choice = self->choice;
    const wf_host *host = self->solver->request->host;
    wf_verdict verdict;
    const wf_evidence *evidence;
    if (reject_by_claims(s, self, file) || wf_reject_for_conflict(s, self, file))
        return WHEELFIT_OK;
    WF_TRY(wf_judge_wheel(s, &verdict, &evidence, self->solver, choice, file, false));
    if (evidence)
        count_misfit(s, &verdict, self, file, evidence);
    if (wf_is_installed(self, file->sha256) && self->installed->fails_import)
        wf_verdict_merge(s, &verdict, &self->installed->inspection.verdict);
    if (wf_fits(&verdict) && file->is_untrusted)
        WF_TRY(judge_trust(s, &verdict, self, file));
    if (!evidence || !wf_fits(&verdict)) {
        WF_PUSH(s, &choice->rejected,
                (wf_rejection){file, evidence ? &evidence->inspection.needs : &file->needs,
                               .problems = verdict.problems});
        return WHEELFIT_OK;
    }
    wf_verdict_merge(s, &verdict, &choice->verdict);
    if (choice->lookup && choice->lookup->is_locked && !file->is_locked)
        WF_PUSHF(s, &choice->hints,
                 "this build from %s is installed instead of compiling the locked sdist",
                 file->publisher);
    choice->action = WF_WHEEL;
    choice->follows_misfit = self->misfits[0] || self->misfits[1];
    choice->file = file;
    choice->evidence = evidence;
    choice->version = choice->release = file->file.version;
    choice->variant = evidence->is_gated
                          ? evidence->inspection.variant
                          : variant_of(choice, file, host, &choice->package->criteria.gpus);
    choice->verdict = verdict;
    return WHEELFIT_OK;
}

int wf_try_wheels(wf_scope *s, wf_chooser *self, const wf_candidates *files, bool are_untrusted)
{
    WF_EACH (file, *files)
        if (self->choice->action != WF_WHEEL && (*file)->file.is_wheel &&
            (*file)->is_untrusted == are_untrusted)
            WF_TRY(try_wheel(s, self, *file));
    return WHEELFIT_OK;
}
