/* One package's options: keep what is installed, take a wheel, turn to a source, or refuse. */
#include "pep/pin.h"
#include "plan/solver.h"

static bool is_final(const wf_candidate *file)
{
    return !wf_version_is_prerelease(file->file.version);
}

/* Reverses the order of the releases. The files of one release keep their order. */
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
    bool has_recent = !wf_is_bounded(&choice->requirement);
    WF_EACH (file, *all)
        if (wf_specifier_allows(specifier, (*file)->file.version)) {
            files.items[files.count++] = *file;
            has_recent = has_recent || wf_is_recent(recipe, (*file)->file.version);
        }
    while (has_recent && files.count &&
           !wf_is_recent(recipe, files.items[files.count - 1]->file.version))
        files.count--;
    if (!takes_prereleases && !wf_specifier_names_prerelease(specifier) &&
        WF_ANY(file, files, is_final(*file)))
        WF_KEEP_IF(file, files, is_final(*file));
    bool is_direct = choice->package->is_requested ||
                     WF_ANY(each, choice->wanted_by, wf_is_users_project((*each)->by));
    if (policy->preference == WF_OLDEST || (policy->preference == WF_OLDEST_IF_DIRECT && is_direct))
        files = oldest_first(s, &files);
    if (!policy->prefers_final || takes_prereleases)
        return files;
    wf_candidates finals_first = WF_FILTER(s, file, files, is_final(*file));
    WF_EXTEND(s, &finals_first, WF_FILTER(s, file, files, !is_final(*file)));
    return finals_first;
}

/* Puts the installed release ahead of the others, which must wait if it was compiled here. */
static wf_candidates offered(wf_scope *s, const wf_chooser *self)
{
    const wf_choice *choice = self->choice;
    const wf_specifier *specifier = choice->requirement.specifier;
    wf_candidates others = admitted(s, choice, self->solver->request);
    if (!self->preferred)
        return others;
    wf_candidates files = WF_FILTER(s, file, choice->lookup->files,
                                    wf_candidate_is_of(*file, self->preferred) &&
                                        wf_specifier_allows(specifier, (*file)->file.version));
    if (!self->was_built || self->may_change_release)
        WF_EXTEND(s, &files,
                  WF_FILTER(s, file, others, !wf_candidate_is_of(*file, self->preferred)));
    return files;
}

static int list_files(wf_scope *s, wf_chooser *self)
{
    wf_choice *choice = self->choice;
    const wf_candidate *direct = choice->direct;
    if (!direct) {
        WF_TRY(wf_ask_about(s, &choice->lookup, self->solver, choice, WF_ASK_LISTING));
        self->files = offered(s, self);
    } else if (!direct->file.version ||
               wf_specifier_allows(choice->requirement.specifier, direct->file.version)) {
        WF_PUSH(s, &self->files, (wf_candidate *)direct);
    }
    return WHEELFIT_OK;
}

/* Community publishers are asked only when the alternative is a compile or a refusal. */
static int choose_wheel(wf_scope *s, wf_chooser *self)
{
    wf_choice *choice = self->choice;
    WF_TRY(wf_try_wheels(s, self, &self->files, false));
    if (choice->action == WF_WHEEL || !choice->lookup || self->solver->request->is_hypothetical)
        return WHEELFIT_OK;
    if (!choice->lookup->has_untrusted) {
        const wf_lookup *trusted = choice->lookup, *wider;
        WF_TRY(wf_ask_about(s, &wider, self->solver, choice, WF_ASK_COMMUNITY));
        choice->lookup = wider;
        if (wider->files.count > trusted->files.count)
            self->community = offered(s, self);
    }
    return wf_try_wheels(s, self, &self->community, true);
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
    /* A project that is no extension needs a torch only if its metadata says so. */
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

/* Refuses for what no version could mend: a contradiction, a missing torch, or a mistaken name. */
static void judge_name(wf_scope *s, wf_choice *choice, const wf_solver *solver)
{
    const char *name = choice->package->name;
    WF_EACH (low, choice->wanted_by)
        WF_EACH (high, choice->wanted_by)
            if (low != high && !(*low)->by && !(*high)->by && wf_fits(&choice->verdict) &&
                wf_is_below(&(*low)->requirement, &(*high)->requirement)) {
                wf_refuse(s, &choice->verdict, WF_CODE_DEPENDENCY,
                          "the requests %s and %s contradict each other",
                          wf_requirement_text(s, &(*low)->requirement),
                          wf_requirement_text(s, &(*high)->requirement));
                WF_PUSH(s, &choice->hints, "leave out one of them");
            }
    if (wf_findings_have(&choice->verdict.problems, WF_CODE_NO_TORCH))
        WF_PUSH(
            s, &choice->hints,
            solver->request->torch_lines.count
                ? "`install -r` would install torch first; until then there is none to choose for"
                : "install torch first, or name another environment with --python");
    if (choice->direct || wf_is_extension(solver->request, solver->facts, name))
        return;
    WF_EACH (meant, solver->facts->recipes)
        if (wf_strings_have(&(*meant)->lookalikes, name)) {
            wf_refuse(s, &choice->verdict, WF_CODE_KNOWN_BAD,
                      "is another project than %s, or a stale copy of it", (*meant)->name);
            WF_PUSHF(s, &choice->hints, "did you mean %s?", (*meant)->name);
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
    if (request->others == WF_OTHERS_TO_PIP && !reinstalls)
        WF_TRY(wf_ask_about(s, &self->installed, self->solver, choice, WF_ASK_INSTALLED));
    const wf_evidence *installed = self->installed;
    if (installed && installed->origin && choice->direct && !choice->direct->file.is_wheel) {
        const wf_evidence *source;
        WF_TRY(wf_ask_about(s, &source, self->solver, choice, WF_ASK_DESCRIPTION,
                            .file = choice->direct));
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

int wf_choose(wf_scope *s, wf_choice *choice, const wf_solver *solver, wf_domain *domain,
              wf_bitset allowed)
{
    const wf_chooser fresh = {solver, choice, domain, .allowed = allowed};
    wf_chooser self = fresh;
    reset(choice);
    judge_name(s, choice, solver);
    if (wf_fits(&choice->verdict))
        WF_TRY(choose_option(s, &self));
    if (choice->action == WF_REFUSE && self.was_built && choice->lookup) {
        self = fresh;
        self.may_change_release = true;
        choice->rejected.count = choice->conflicts.count = 0;
        reset(choice);
        WF_TRY(choose_option(s, &self));
    }
    if (choice->action == WF_REFUSE && choice->package->repeat)
        wf_explain_repeat(s, choice);
    return WHEELFIT_OK;
}
