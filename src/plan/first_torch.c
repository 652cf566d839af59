/*
 * Settling on a torch. An installed torch is never changed, so one that cannot run is refused
 * before it goes in. Unless wheelfit has chosen it, a dry run of pip or uv tells which it would be.
 */
#include "fit/judge.h"
#include "plan/torch.h"

typedef struct {
    wf_torch_wish wish;
    const wf_plan_request *request;
    wf_torch_choice *choice;
    wf_strings *warnings;
} settling;

/*
 * In a container's build there is no driver and no GPU, and so nothing to refuse a torch for. A
 * switch must know all the same which torch it would get.
 */
static bool is_guarded(const wf_plan_request *request)
{
    return request->host->driver.cuda || request->host->gpus.count ||
           request->policy.torch_backend || request->replaces_torch;
}

/* These settings of pip's or uv's would overrule a choice of ours. */
static bool is_left_to_installer(const wf_plan_request *request)
{
    return request->policy.preference != WF_NEWEST ||
           wf_requirements_find(&request->policy.overrides, "torch") ||
           wf_requirements_find(&request->locations, "torch");
}

static bool runs(wf_scope *s, const wf_torch_build *build, const wf_host *host)
{
    wf_verdict verdict = {0};
    wf_judge_torch_build(s, &verdict, build, host);
    return wf_fits(&verdict);
}

static const char *way_to(wf_scope *s, const wf_torch_build *build, const wf_plan_request *request)
{
    const wf_version *version = build->torch.version;
    if (request->policy.torch_backend && version->local)
        return wf_format(s, "set UV_TORCH_BACKEND=%s", version->local);
    if (request->policy.torch_backend)
        return wf_format(s, "ask for torch==%s, with no torch backend set", version->text);
    if (!wf_equal(build->file->publisher, "pypi"))
        return wf_format(s, "ask for `torch @ %s`", build->file->url);
    return wf_format(s, "ask for torch==%s", version->text);
}

static int suggest(wf_scope *s, const char **hint, const settling *self, const wf_version *release)
{
    wf_torch_search other;
    const wf_torch *torch = &other.best.torch;
    int status = wf_suggest_torch(s, &other, self->wish.solver, release);
    if (status != WHEELFIT_OK)
        *hint = wf_format(s, "no other torch could be looked for: %s", wf_error_message(s));
    else if (!other.best.file)
        *hint = "none that is listed would run here; add an index that has one";
    else
        *hint = wf_format(s, "torch %s, for %s, would run here: %s", torch->version->text,
                          wf_stack_text(s, &torch->stack), way_to(s, &other.best, self->request));
    return status == WF_UNANSWERED ? status : WHEELFIT_OK;
}

/* Fails if the build cannot run on this machine, unless the user allows that. */
static int admit(wf_scope *s, settling *self, const wf_torch_build *build)
{
    const wf_version *version = build->torch.version;
    wf_verdict verdict = {.allowed = self->request->allowed};
    wf_strings codes = {0};
    const char *hint;
    wf_judge_torch_build(s, &verdict, build, self->request->host);
    WF_EACH (warning, verdict.warnings)
        WF_PUSHF(s, self->warnings, "torch %s %s", version->text, warning->message);
    if (wf_fits(&verdict))
        return WHEELFIT_OK;
    WF_TRY(suggest(s, &hint, self, version));
    WF_EACH (problem, verdict.problems)
        wf_strings_add_once(s, &codes, wf_format(s, "--allow %s", wf_code_name(problem->code)));
    wf_set_error(s, "torch %s %s", version->text, wf_findings_text(s, &verdict.problems, "; it "));
    wf_set_subject(s, "torch");
    wf_set_problem(s, wf_code_name(verdict.problems.items->code));
    wf_add_hint(s, "%s", hint);
    return wf_hint(s, WHEELFIT_MISFIT, "to install it anyway, pass %s", wf_join(s, &codes, " "));
}

static int examine(wf_scope *s, wf_torch_build *build, const settling *self,
                   const wf_version *version, const wf_candidate *file)
{
    const wf_torch_fact *fact;
    wf_topic topic = is_guarded(self->request) ? WF_ASK_TORCH_CONTENTS : WF_ASK_TORCH_BUILD;
    WF_TRY(wf_ask_of_torch(s, &fact, self->wish.solver,
                           (wf_question){topic, .file = file, .version = version}));
    *build = fact->build;
    return WHEELFIT_OK;
}

/* What a dry run says of torch, as "torch==2.9.0" or "torch @ URL"; or NULL. */
static const wf_requirement *torch_pin(wf_scope *s, const wf_dry_run *dry_run)
{
    wf_requirement *parsed = WF_NEW(s, wf_requirement);
    WF_EACH (pin, dry_run->pins)
        if (wf_equal(wf_lower(s, wf_copy_while(s, *pin, WF_NAME_CHARACTERS)), "torch") &&
            wf_requirement_parse(s, parsed, *pin) == WHEELFIT_OK)
            return parsed;
    return NULL;
}

/* NULL if it is not listed. A file's name may have a label that its metadata lacks. */
static const wf_candidate *find_listed(wf_scope *s, const wf_lookup *lookup, const wf_host *host,
                                       const wf_version *version)
{
    const wf_candidate *labelled = NULL;
    WF_EACH (item, lookup->files) {
        const wf_candidate *file = *item;
        wf_verdict verdict = {0};
        if (!file->file.is_wheel || !wf_candidate_is_of(file, version))
            continue;
        wf_judge_tags(s, &verdict, file->file.tags, host);
        if (wf_fits(&verdict) && wf_version_compare(file->file.version, version) == 0)
            return file;
        if (wf_fits(&verdict) && !version->local && !labelled)
            labelled = file;
    }
    return labelled;
}

/* The build gets no version if there is no pin, or if that names a source. */
static int examine_pin(wf_scope *s, wf_torch_build *build, const settling *self,
                       const wf_requirement *pin)
{
    const wf_solver *solver = self->wish.solver;
    *build = (wf_torch_build){0};
    if (pin && pin->url) {
        wf_requirements asked = {0};
        const wf_candidate *file;
        WF_PUSH(s, &asked, *pin);
        WF_TRY(wf_ask(s, &file, solver, WF_ASK_LOCATION, "torch", .requirements = asked));
        return file->file.is_wheel ? examine(s, build, self, file->file.version, file)
                                   : WHEELFIT_OK;
    }
    const wf_clause *clause = pin ? wf_specifier_pin(pin->specifier) : NULL;
    const wf_lookup *lookup;
    if (!clause)
        return WHEELFIT_OK;
    WF_TRY(wf_ask_for_torches(s, &lookup, solver, WF_USERS_INDEXES, pin->specifier));
    const wf_candidate *file = find_listed(s, lookup, self->request->host, clause->version);
    if (!file && !clause->version->local && lookup->unreachable.count)
        return wf_fail_with(s, WHEELFIT_NETWORK, lookup->unreachable.items[0]);
    return examine(s, build, self, file ? file->file.version : clause->version, file);
}

/* The lines that bring in torch. With a NULL `line`, they are the request's own. */
static wf_strings first_lines(wf_scope *s, const settling *self, const char *line)
{
    return !line && self->wish.lines.count ? self->wish.lines
                                           : WF_STRINGS(s, wf_either(line, "torch"));
}

/* `found` may be NULL, and then the request's own lines are tried. */
static int try_lines(wf_scope *s, const wf_torch_fact **fact, const settling *self,
                     const wf_torch_search *found, bool is_alone)
{
    return wf_ask_of_torch(s, fact, self->wish.solver,
                           (wf_question){WF_ASK_TORCH_DRY_RUN,
                                         .file = found ? found->best.file : NULL,
                                         .requirements = self->choice->others,
                                         .lines = first_lines(s, self, found ? found->line : NULL),
                                         .is_alone = is_alone});
}

/* A package that stops for want of torch is no reason against one. */
static const char *conflict_of(const wf_torch_fact *fact)
{
    return fact->dry_run.needs_torch.count ? NULL : fact->dry_run.conflict;
}

/* `conflict` is NULL unless the rest of the request rules that torch out. */
static int find_conflict(wf_scope *s, const char **conflict, const settling *self,
                         const wf_torch_search *found)
{
    const wf_plan_request *request = self->request;
    const wf_torch_fact *fact;
    *conflict = NULL;
    if (!self->choice->others.count &&
        WF_ALL(line, request->lines, wf_equal(line->root.requirement.name, "torch")))
        return WHEELFIT_OK;
    WF_TRY(try_lines(s, &fact, self, found, false));
    *conflict = conflict_of(fact);
    return WHEELFIT_OK;
}

/* The torch that pip or uv would install if it were left to choose; or NULL. */
static int ask_installer(wf_scope *s, const wf_requirement **pin, const settling *self)
{
    const wf_torch_fact *fact;
    if (!self->request->is_hashed) {
        WF_TRY(try_lines(s, &fact, self, NULL, false));
        /* The other lines conflict among themselves, which no choice of torch would mend. */
        if (conflict_of(fact))
            return wf_fail_with(s, WHEELFIT_MISFIT, fact->error);
        if ((*pin = torch_pin(s, &fact->dry_run)))
            return WHEELFIT_OK;
    }
    /* The other lines may not resolve until there is a torch, and hashed ones have no say in it. */
    WF_TRY(try_lines(s, &fact, self, NULL, true));
    *pin = torch_pin(s, &fact->dry_run);
    return WHEELFIT_OK;
}

static int take(wf_scope *s, settling *self, const wf_torch_build *build, const char *line,
                const char *reason)
{
    wf_torch_choice *choice = self->choice;
    choice->file = build->file;
    choice->torch = build->torch;
    choice->line = line;
    choice->reason = reason;
    return admit(s, self, build);
}

static int take_chosen(wf_scope *s, settling *self, const wf_torch_search *found)
{
    wf_torch_build build;
    WF_TRY(examine(s, &build, self, found->best.torch.version, found->best.file));
    self->choice->is_ours = true;
    return take(s, self, &build, found->line, found->reason);
}

/* The installer takes the newest that the request allows, so only older ones can do instead. */
static int try_older(wf_scope *s, settling *self, const wf_version *newest)
{
    const char *conflict;
    wf_torch_wish wish = self->wish;
    wf_torch_search found;
    wish.bound = wf_specifier_both(s, wf_specifier_of(s, "<=", newest), wish.bound);
    WF_TRY(wf_choose_torch(s, &found, &wish));
    if (!found.best.file)
        return WHEELFIT_OK;
    WF_TRY(find_conflict(s, &conflict, self, &found));
    return conflict ? WHEELFIT_OK : take_chosen(s, self, &found);
}

/* `likely` may be NULL. It is judged if the installer gives no answer. */
static int take_installers(wf_scope *s, settling *self, const wf_torch_build *likely)
{
    const wf_plan_request *request = self->request;
    const wf_requirement *pin = NULL;
    wf_torch_build build;
    WF_TRY(ask_installer(s, &pin, self));
    WF_TRY(examine_pin(s, &build, self, pin));
    if (!build.torch.version)
        return likely && likely->file ? admit(s, self, likely) : WHEELFIT_OK;
    bool is_free = !request->is_hashed && !pin->url && !is_left_to_installer(request);
    if (is_free && (!runs(s, &build, request->host) || request->policy.torch_backend))
        WF_TRY(try_older(s, self, build.torch.version));
    if (self->choice->is_ours)
        return WHEELFIT_OK;
    return take(s, self, &build, is_free ? wf_requirement_text(s, pin) : NULL,
                "the one that pip or uv takes for the request");
}

/* Adds a hint to the error if the request names a label, for which no build was found. */
static void explain_label(wf_scope *s, const wf_torch_wish *wish)
{
    const wf_clause *pin = wish->bound ? wf_specifier_pin(wish->bound) : NULL;
    if (pin && pin->version->local)
        wf_add_hint(s, "only PyTorch's own index has labels such as +%s; PyPI's build is torch==%s",
                    pin->version->local, wf_version_public_text(s, pin->version));
}

/* Decides what to do when none of the listed builds suits the machine. */
static int take_unsuitable(wf_scope *s, settling *self, const wf_torch_search *found, int status,
                           const wf_error *refusal)
{
    const wf_torch_build *newest = &found->unsuitable;
    const char *backend = self->request->policy.torch_backend;
    if (backend && newest->file)
        return take(s, self, newest, wf_torch_url_line(s, newest->file),
                    wf_format(s, "uv's torch backend is %s", backend));
    if (backend) {
        wf_set_error(s,
                     "PyTorch's index has no torch for the backend %s that suits the request and "
                     "this Python",
                     backend);
        wf_set_subject(s, "torch");
        return wf_hint(s, WHEELFIT_MISFIT,
                       "set UV_TORCH_BACKEND to another, or ask for another version");
    }
    if (self->wish.lines.count || (newest->file && newest->torch.stack.kind != WF_STACK_CPU)) {
        status = is_guarded(self->request) ? take_installers(s, self, newest) : WHEELFIT_OK;
        if (status == WHEELFIT_MISFIT && !newest->file)
            explain_label(s, &self->wish);
        return status;
    }
    wf_fail_with(s, status, refusal);
    if (found->reason)
        wf_add_hint(s, "none that is listed would run here: torch %s", found->reason);
    return status;
}

/*
 * What the extensions require may rule out a torch, and so may what they require only on that
 * torch. Goes back from `found` to one that pip or uv accepts, and takes it if there is one.
 */
static int try_with_dependencies(wf_scope *s, settling *self, wf_torch_search found)
{
    /* Each try costs two dry runs. */
    enum { MOST_TRIES = 5 };
    wf_torch_choice *choice = self->choice;
    wf_torch_wish wish = self->wish;
    for (int count = 0; count < MOST_TRIES && found.best.file; count++) {
        const wf_version *version = found.best.torch.version;
        const wf_torch_fact *fact;
        const char *conflict;
        choice->others = wish.others;
        WF_EXTEND(s, &choice->others, found.needed);
        WF_TRY(find_conflict(s, &conflict, self, &found));
        if (!conflict && count)
            found.reason =
                "the newest that goes with all that the request and its extensions require";
        if (!conflict)
            return take_chosen(s, self, &found);
        WF_TRY(try_lines(s, &fact, self, NULL, false));
        const wf_requirement *pin = torch_pin(s, &fact->dry_run);
        const wf_clause *taken = pin ? wf_specifier_pin(pin->specifier) : NULL;
        const wf_specifier *older = wf_specifier_of(s, "<", version);
        if (taken && wf_version_compare_public(taken->version, version) < 0)
            older = wf_specifier_of(s, "<=", taken->version);
        wish.bound = wf_specifier_both(s, wish.bound, older);
        WF_TRY(wf_choose_torch(s, &found, &wish));
    }
    choice->others = wish.others;
    return WHEELFIT_OK;
}

static const wf_candidate *named_torch(const wf_plan_request *request)
{
    const wf_line *named = WF_FIRST(
        line, request->lines, line->root.file && wf_equal(line->root.requirement.name, "torch"));
    return named ? named->root.file : NULL;
}

/* `status` and `refusal` stand if no torch can be had. */
static int settle(wf_scope *s, settling *self, int status, const wf_error *refusal)
{
    const wf_plan_request *request = self->request;
    const wf_candidate *named = named_torch(request);
    wf_torch_build build;
    wf_torch_search found;
    const char *conflict = NULL;
    if (named && named->file.is_wheel && is_guarded(request)) {
        WF_TRY(examine(s, &build, self, named->file.version, named));
        return take(s, self, &build, NULL, "the file that the request names");
    }
    if (named || request->is_hashed) {
        if (!self->wish.lines.count)
            return wf_fail_with(s, status, refusal);
        return !named && is_guarded(request) ? take_installers(s, self, NULL) : WHEELFIT_OK;
    }
    if (is_left_to_installer(request))
        return take_installers(s, self, NULL);
    self->choice->others = self->wish.others;
    if (request->torch == WF_TORCH_AS_INSTALLER)
        return is_guarded(request) ? take_installers(s, self, NULL) : WHEELFIT_OK;
    WF_TRY(wf_choose_torch(s, &found, &self->wish));
    if (!found.best.file)
        return take_unsuitable(s, self, &found, status, refusal);
    if (found.needed.count && !request->replaces_torch)
        WF_TRY(try_with_dependencies(s, self, found));
    if (self->choice->is_ours)
        return WHEELFIT_OK;
    /* An install that is not guarded meets a conflict soon enough, when it stages torch. */
    if (is_guarded(request) || !request->installs)
        WF_TRY(find_conflict(s, &conflict, self, &found));
    if (!conflict)
        return take_chosen(s, self, &found);
    self->choice->passed_over =
        wf_format(s, "torch %s, as %s", found.best.torch.version->text, conflict);
    return take_installers(s, self, NULL);
}

static int refuse_without_wheels(wf_scope *s, const wf_torch_search *found)
{
    wf_set_error(s,
                 "no torch that this machine can run has wheels of all that is named; the best, "
                 "%s, has none of %s",
                 found->best.torch.version->text, wf_join(s, &found->compiled, ", "));
    wf_set_subject(s, found->compiled.items[0]);
    return wf_hint(s, WHEELFIT_MISFIT,
                   "`wheelfit plan %s` shows what its wheels need, and whether it can be compiled",
                   found->compiled.items[0]);
}

/*
 * A switch takes the newest release that is asked for, or with --for the newest that needs no
 * compile. Of that release's builds, it then takes the one for which the fewest extensions must be
 * compiled.
 */
static int narrow_for_switch(wf_scope *s, settling *self)
{
    const wf_plan_request *request = self->request;
    wf_torch_wish *wish = &self->wish;
    wf_torch_search found;
    if (named_torch(request))
        return WHEELFIT_OK;
    wish->takes_newest = !request->for_packages;
    WF_TRY(wf_choose_torch(s, &found, wish));
    wish->takes_newest = false;
    if (found.compiled.count)
        return refuse_without_wheels(s, &found);
    if (!found.best.file && !found.unsuitable.file && !request->policy.torch_backend &&
        !wf_requirements_find(&request->locations, "torch")) {
        wf_set_error(s, "no index has a wheel of torch%s for Python %s on this system",
                     wish->bound ? wish->bound->text : "", request->host->python.version->text);
        explain_label(s, wish);
        return wf_hint(s, WHEELFIT_MISFIT,
                       "`wheelfit switch torch` takes the newest that this machine can run");
    }
    if (found.best.file)
        wish->bound =
            wf_specifier_both(s, wish->bound, wf_specifier_of(s, "==", found.best.torch.version));
    WF_EACH (name, request->followers)
        WF_PUSH(wish->solver->scope, &wish->extensions, (wf_root){.requirement.name = *name});
    return WHEELFIT_OK;
}

/* No extension needs torch, but another package may. `objects` if that would be a poor one. */
static int check_incidental(wf_scope *s, bool *objects, settling *self, const wf_dry_run *dry_run)
{
    const wf_plan_request *request = self->request;
    const wf_requirement *pin = torch_pin(s, dry_run);
    wf_torch_build build;
    WF_TRY(examine_pin(s, &build, self, pin));
    if (!build.torch.version || (runs(s, &build, request->host) && !request->policy.torch_backend))
        return WHEELFIT_OK;
    *objects = !pin->url;
    return pin->url ? admit(s, self, &build) : WHEELFIT_OK;
}

int wf_settle_torch(wf_scope *s, wf_plan *plan, wf_solver *solver, int status)
{
    const wf_plan_request *request = solver->request;
    const wf_error *refusal = wf_error_save(s);
    settling self = {{.solver = solver}, request, WF_NEW(s, wf_torch_choice), &plan->warnings};
    bool objects = false;
    if (request->torch == WF_TORCH_IF_NEEDED && !wf_plan_lacks_torch(plan, request)) {
        if (status == WHEELFIT_OK && plan->dry_run && is_guarded(request))
            WF_TRY(check_incidental(s, &objects, &self, plan->dry_run));
        if (!objects)
            return wf_fail_with(s, status, refusal);
    }
    WF_TRY(wf_torch_wish_of(s, &self.wish, solver));
    WF_ADD(s, &self.wish.lines, objects ? "torch" : NULL);
    if (request->torch == WF_TORCH_FOR_SWITCH) {
        WF_TRY(narrow_for_switch(s, &self));
        status = wf_fail(s, WHEELFIT_MISFIT, "no torch that is listed suits the request");
        refusal = wf_error_save(s);
    }
    WF_TRY(settle(s, &self, status, refusal));
    self.choice->first_lines = first_lines(s, &self, self.choice->line);
    plan->torch = self.choice;
    return WHEELFIT_OK;
}
