/* One package's options: keep what is installed, take a wheel, turn to a source, or refuse. */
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
    const wf_evidence *found = *evidence =
        WF_ASK(s, solver, WF_ASK_DESCRIPTION, choice, .file = file, .is_for_advice = is_for_advice);
    if (!found)
        return WF_UNANSWERED;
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
    wf_findings *problems =
        wf_table_at(s, &is_new, &self->judged, WF_BYTES_OF(file->needs), sizeof *problems);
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
    return problems->count;
}

static int judge_trust(wf_scope *s, wf_verdict *verdict, const wf_chooser *self,
                       const wf_candidate *file)
{
    const bool *is_trusted =
        verdict->allowed & 1u << WF_CODE_UNTRUSTED
            ? &(bool){false}
            : WF_ASK(s, self->solver, WF_ASK_TRUST, self->choice, .file = file);
    if (!is_trusted)
        return WF_UNANSWERED;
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
    size_t *count = &self->misfits[file->needs.torch || (torch && wf_specifier_pin(torch))];
    /* A cached wheel is gated even where its metadata would have done. */
    if (evidence->is_gated && problems->count && !wf_findings_have(problems, WF_CODE_TORCH) &&
        !wf_findings_have(problems, WF_CODE_NO_HASH))
        ++*count;
    if (evidence->is_gated || !wf_fits(verdict) || *count < MOST_MISFITS)
        return;
    wf_refuse(s, verdict, WF_CODE_UNREAD, "was not read, since %d before it were and do not fit",
              MOST_MISFITS);
    wf_strings_add_once(s, &self->choice->hints,
                        "to have older wheels read, ask for an older version");
}

static int try_wheel(wf_scope *s, wf_chooser *self, const wf_candidate *file)
{
    wf_choice *choice = self->choice;
    const wf_host *host = self->solver->request->host;
    wf_verdict verdict;
    const wf_evidence *evidence;
    if (reject_by_claims(s, self, file) || wf_reject_for_conflict(s, choice, file))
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
                               verdict.problems});
        return WHEELFIT_OK;
    }
    wf_verdict_merge(s, &verdict, &choice->verdict);
    if (choice->lookup && choice->lookup->is_locked && !file->is_locked)
        WF_PUSHF(s, &choice->hints,
                 "this build from %s stands in for a compile of the locked sdist", file->publisher);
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

/* It stops on the wheel that it takes, which the next walk finds to have had a conflict. */
static int walk_wheels(wf_scope *s, wf_chooser *self, wf_walk *walk, bool are_untrusted)
{
    for (; walk->next < walk->files.count; walk->next++) {
        const wf_candidate *file = walk->files.items[walk->next];
        if (file->file.is_wheel && file->is_untrusted == are_untrusted)
            WF_TRY(try_wheel(s, self, file));
        if (self->choice->action == WF_WHEEL)
            break;
    }
    return WHEELFIT_OK;
}

static bool is_recent(const wf_candidate *file, const wf_recipe *recipe)
{
    return !recipe || !recipe->oldest ||
           wf_version_compare(file->file.version, recipe->oldest) >= 0;
}

static bool is_direct(const wf_choice *choice)
{
    return choice->package->is_requested ||
           WF_ANY(each, choice->wanted_by, wf_is_users_project((*each)->by));
}

/* The files of one release keep their order. */
static wf_candidates oldest_first(wf_scope *s, const wf_candidates *files)
{
    wf_candidates turned = {0};
    for (size_t end = files->count, start = end; end > 0; end = start) {
        while (start > 0 &&
               wf_candidate_is_of(files->items[start - 1], files->items[end - 1]->file.version))
            start--;
        for (size_t i = start; i < end; i++)
            WF_PUSH(s, &turned, files->items[i]);
    }
    return turned;
}

static wf_candidates finals_first(wf_scope *s, const wf_candidates *files)
{
    wf_candidates sorted = {0};
    for (int is_early = 0; is_early < 2; is_early++)
        WF_EACH (file, *files)
            if (wf_version_is_prerelease((*file)->file.version) == is_early)
                WF_PUSH(s, &sorted, *file);
    return sorted;
}

/* Old versions and pre-releases are taken only by a request that admits nothing else. */
static wf_candidates admitted(wf_scope *s, const wf_choice *choice, const wf_plan_request *request)
{
    const wf_policy *policy = &request->policy;
    bool takes_prereleases =
        request->pre || wf_names_cover(&policy->prereleases, choice->package->name);
    const wf_specifier *specifier = choice->requirement.specifier;
    const wf_recipe *recipe = choice->package->criteria.recipe;
    const wf_candidates *all = &choice->lookup->files;
    wf_candidates files = {.items = wf_alloc(s, (all->count + 1) * sizeof *files.items)};
    bool has_recent = !specifier || !specifier->clauses.count, has_final = false;
    WF_EACH (file, *all)
        if (wf_specifier_allows(specifier, (*file)->file.version)) {
            files.items[files.count++] = *file;
            has_recent = has_recent || is_recent(*file, recipe);
        }
    while (has_recent && files.count && !is_recent(files.items[files.count - 1], recipe))
        files.count--;
    for (size_t i = 0; i < files.count && !has_final; i++)
        has_final = !wf_version_is_prerelease(files.items[i]->file.version);
    if (has_final && !takes_prereleases && !(specifier && wf_specifier_names_prerelease(specifier)))
        WF_KEEP_IF(file, files, !wf_version_is_prerelease((*file)->file.version));
    bool prefers_oldest = policy->preference == WF_OLDEST ||
                          (policy->preference == WF_OLDEST_IF_DIRECT && is_direct(choice));
    if (prefers_oldest)
        files = oldest_first(s, &files);
    return policy->prefers_final && !takes_prereleases ? finals_first(s, &files) : files;
}

/* Puts the installed release ahead of the others, which must wait if it was compiled here. */
static wf_candidates offered(wf_scope *s, const wf_chooser *self)
{
    const wf_choice *choice = self->choice;
    wf_candidates others = admitted(s, choice, self->solver->request), files = {0};
    if (!self->preferred)
        return others;
    WF_EACH (file, choice->lookup->files)
        if (wf_candidate_is_of(*file, self->preferred) &&
            wf_specifier_allows(choice->requirement.specifier, (*file)->file.version))
            WF_PUSH(s, &files, *file);
    if (self->was_built && !self->may_change_release)
        return files;
    WF_EACH (file, others)
        if (!wf_candidate_is_of(*file, self->preferred))
            WF_PUSH(s, &files, *file);
    return files;
}

static int list_files(wf_scope *s, wf_chooser *self)
{
    wf_choice *choice = self->choice;
    const wf_candidate *direct = choice->direct;
    if (choice->lookup || self->wheels.files.count)
        return WHEELFIT_OK;
    if (!direct &&
        !(choice->lookup = WF_ASK(s, self->solver, WF_ASK_LISTING, choice, .file = NULL)))
        return WF_UNANSWERED;
    if (!direct)
        self->wheels.files = offered(s, self);
    else if (!direct->file.version ||
             wf_specifier_allows(choice->requirement.specifier, direct->file.version))
        WF_PUSH(s, &self->wheels.files, (wf_candidate *)direct);
    self->sources.files = self->wheels.files;
    return WHEELFIT_OK;
}

/* Community publishers are asked only when the alternative is a compile or a refusal. */
static int choose_wheel(wf_scope *s, wf_chooser *self)
{
    wf_choice *choice = self->choice;
    WF_TRY(walk_wheels(s, self, &self->wheels, false));
    if (choice->action == WF_WHEEL || !choice->lookup)
        return WHEELFIT_OK;
    if (!choice->lookup->has_untrusted) {
        const wf_lookup *wider = WF_ASK(s, self->solver, WF_ASK_COMMUNITY, choice, .file = NULL);
        if (!wider)
            return WF_UNANSWERED;
        bool has_more = wider->files.count > choice->lookup->files.count;
        choice->lookup = wider;
        if (has_more)
            self->community.files = offered(s, self);
    }
    return walk_wheels(s, self, &self->community, true);
}

static int choose_file(wf_scope *s, wf_chooser *self)
{
    wf_choice *choice = self->choice;
    const wf_package *package = choice->package;
    bool must_compile = !choice->direct && (package->build == WF_BUILD_ALWAYS ||
                                            (package->repeat && package->repeat->must_compile));
    WF_TRY(list_files(s, self));
    if (!must_compile)
        WF_TRY(choose_wheel(s, self));
    const wf_lookup *lookup = choice->lookup;
    bool is_partial = lookup && lookup->unreachable.count;
    if (choice->action == WF_REFUSE && (must_compile || !is_partial))
        WF_TRY(wf_choose_source(s, self));
    if (choice->action != WF_REFUSE || !lookup)
        return WHEELFIT_OK;

    if (!lookup->files.count && lookup->lacks_cached)
        return wf_fail(s, WHEELFIT_NETWORK,
                       "no listing of %s is in the cache, and --offline is set",
                       choice->package->name);
    if (!is_partial ||
        (must_compile && !wf_findings_have(&choice->verdict.problems, WF_CODE_NO_SOURCE)))
        return WHEELFIT_OK;
    /* The source that is down may be the one with a wheel. */
    wf_fail_with(s, WHEELFIT_NETWORK, lookup->unreachable.items[0]);
    wf_set_subject(s, choice->package->name);
    return wf_hint(s, WHEELFIT_NETWORK, "name another address for it with --mirror%s",
                   must_compile ? "" : ", or compile with --build always");
}

static void reset(wf_choice *choice)
{
    *choice = (wf_choice){choice->package,     choice->wanted_by,
                          choice->requirement, choice->direct,
                          choice->lookup,      choice->rejected,
                          choice->conflicts,   .verdict = choice->package->verdict};
    /* It needs a torch only if it says so. */
    if (choice->direct && choice->direct->is_plain)
        choice->verdict.problems = (wf_findings){0};
}

static void keep(wf_scope *s, wf_choice *choice, const wf_evidence *installed)
{
    reset(choice);
    choice->action = WF_KEEP;
    choice->evidence = installed;
    choice->version = choice->release = installed->version;
    choice->variant = installed->inspection.variant;
    wf_verdict_merge(s, &choice->verdict, &installed->inspection.verdict);
}

/* What no version could mend. */
static void judge_name(wf_scope *s, wf_choice *choice, const wf_solver *solver)
{
    const char *name = choice->package->name;
    if (wf_findings_have(&choice->verdict.problems, WF_CODE_NO_TORCH))
        WF_PUSH(
            s, &choice->hints,
            solver->request->torch_lines.count
                ? "`install -r` would install torch first; until then there is none to choose for"
                : "install torch first, or name another environment with --python");
    if (choice->direct || wf_strings_have(&solver->facts->extensions, name))
        return;
    WF_EACH (meant, solver->facts->recipes)
        if (wf_strings_have(&(*meant)->lookalikes, name)) {
            wf_refuse(s, &choice->verdict, WF_CODE_KNOWN_BAD,
                      "is another project than %s, or a stale copy of it", (*meant)->name);
            WF_PUSH(s, &choice->hints, wf_format(s, "did you mean %s?", (*meant)->name));
        }
}

static int choose_option(wf_scope *s, wf_chooser *self)
{
    wf_choice *choice = self->choice;
    const wf_plan_request *request = self->solver->request;
    const char *name = choice->package->name;
    bool is_requested = choice->package->is_requested;
    bool reinstalls = (request->reinstall && is_requested) ||
                      wf_names_cover(&request->policy.reinstall, name),
         upgrades =
             (request->upgrade && is_requested) || wf_names_cover(&request->policy.upgrade, name);
    if (request->others == WF_OTHERS_TO_PIP && !reinstalls &&
        !(self->installed = WF_ASK(s, self->solver, WF_ASK_INSTALLED, choice, .file = NULL)))
        return WF_UNANSWERED;
    const wf_evidence *installed = self->installed;
    if (installed && installed->origin && choice->direct && !choice->direct->file.is_wheel) {
        const wf_evidence *source =
            WF_ASK(s, self->solver, WF_ASK_DESCRIPTION, choice, .file = choice->direct);
        if (!source)
            return WF_UNANSWERED;
        self->is_unchanged = wf_equal(source->origin, installed->origin) && !installed->is_stale;
    }
    wf_prefer_installed_release(s, self, upgrades);
    bool stays = installed && wf_can_keep(s, self);
    if (!stays || (upgrades && !self->is_unchanged))
        WF_TRY(choose_file(s, self));
    if (stays && choice->version)
        stays = wf_version_compare_public(choice->version, installed->version) <= 0;
    if (stays) {
        keep(s, choice, installed);
    } else if (choice->evidence && choice->evidence->next == WF_ASK_NOTHING &&
               wf_is_installed(self, choice->evidence->sha256) &&
               (!choice->evidence->origin || self->is_unchanged) && installed &&
               wf_fits(&installed->inspection.verdict) &&
               !(choice->direct && choice->direct->editable)) {
        /* Only its bytes could show that. An editable's wheel has none of what was compiled. */
        choice->action = WF_KEEP;
        choice->version = choice->release = installed->version;
        choice->hints = (wf_strings){0};
    }
    return WHEELFIT_OK;
}

/* The conflicts come first, since those versions did fit. */
static void add_conflicts(wf_scope *s, wf_choice *choice)
{
    enum { MOST_SHOWN = 4 };
    wf_findings all = {0};
    const wf_conflict *at = choice->conflicts.items, *end = at ? at + choice->conflicts.count : at;
    while (at != end && all.count < MOST_SHOWN) {
        const wf_conflict *first = at;
        while (at != end && wf_equal(at->reason, first->reason))
            at++;
        size_t alike = (size_t)(at - first) - 1;
        wf_findings_add(s, &all, WF_CODE_DEPENDENCY,
                        alike && first->version
                            ? wf_format(s, "version %s, like %zu more, %s",
                                        wf_version_public_text(s, first->version), alike,
                                        first->reason)
                            : wf_conflict_text(s, first));
    }
    if (at != end)
        wf_findings_add(s, &all, WF_CODE_DEPENDENCY,
                        wf_format(s, "older versions have such conflicts too (%td)", end - at));
    WF_EACH (problem, choice->verdict.problems)
        wf_findings_add(s, &all, problem->code, problem->message);
    choice->verdict.problems = all;
}

int wf_choose(wf_scope *s, wf_chooser *chooser)
{
    wf_choice *choice = chooser->choice;
    reset(choice);
    judge_name(s, choice, chooser->solver);
    if (wf_fits(&choice->verdict) && !chooser->is_spent)
        WF_TRY(choose_option(s, chooser));
    if (choice->action != WF_REFUSE)
        return WHEELFIT_OK;
    if (chooser->was_built && choice->lookup && !chooser->may_change_release) {
        *chooser = (wf_chooser){chooser->solver, choice, .is_spent = chooser->is_spent,
                                .may_change_release = true};
        choice->lookup = NULL;
        choice->rejected.count = 0;
        return wf_choose(s, chooser);
    }
    add_conflicts(s, choice);
    if (choice->package->repeat)
        wf_explain_repeat(s, choice);
    return WHEELFIT_OK;
}
