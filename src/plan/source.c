/* What to compile: a named or listed source, else the release's tag in its repository. */
#include "fit/judge.h"
#include "plan/solver.h"
#include "plan/trim.h"

static wf_verdict judge_claims(wf_scope *s, const wf_variant **variant, const wf_chooser *self,
                               const wf_candidate *file)
{
    const wf_plan_request *request = self->solver->request;
    const wf_criteria *criteria = &self->choice->package->criteria;
    wf_stack_kind stack = request->host->torch.stack.kind;
    wf_verdict verdict = {.allowed = request->allowed};
    *variant = wf_recipe_variant(criteria->recipe, file->file.version, stack, &criteria->gpus);
    wf_judge_provenance(s, &verdict, request, self->choice, file);
    wf_judge_python(s, &verdict, file->needs.python, request->host);
    if (criteria->recipe && !*variant) {
        wf_refuse(s, &verdict, WF_CODE_GPU, "this version does not support %s",
                  criteria->gpus.count ? wf_targets_text(s, &criteria->gpus) : "this torch");
        *variant = wf_recipe_variant(criteria->recipe, file->file.version, stack, &(wf_targets){0});
    }
    if (criteria->recipe && criteria->recipe->placeholders && file->file.version &&
        wf_specifier_allows(criteria->recipe->placeholders, file->file.version))
        wf_refuse(s, &verdict, WF_CODE_PLACEHOLDER, WF_IS_PLACEHOLDER);
    if (wf_fits(&verdict) && file->is_unbuildable)
        wf_refuse(s, &verdict, WF_CODE_NO_SOURCE, "is known not to build");
    return verdict;
}

static void judge_targets(wf_scope *s, wf_choice *choice)
{
    const wf_targets *gpus = &choice->package->criteria.gpus;
    if (!gpus->count) {
        wf_refuse(s, &choice->verdict, WF_CODE_NO_GPU_TARGET,
                  "must be compiled, and no GPU is visible or named");
        WF_PUSH(s, &choice->hints,
                "name the GPU that it will run on, as in --gpu sm_90 or WHEELFIT_GPU=sm_90");
    }
    wf_strings names = wf_targets_names(s, gpus);
    if (choice->variant && gpus->count > 1)
        WF_EACH (gpu, choice->variant->solitary)
            if (wf_strings_have(&names, gpu->name)) {
                wf_refuse(s, &choice->verdict, WF_CODE_GPU,
                          "cannot be compiled for %s in one build, as %s needs its own",
                          wf_targets_text(s, gpus), gpu->name);
                WF_PUSH(s, &choice->hints, "choose one with --gpu");
            }
}

static int choose_features(wf_scope *s, wf_choice *choice, const wf_solver *solver,
                           const wf_candidate *file)
{
    const wf_evidence *source = NULL;
    if (wf_trims_by_name(choice->package, solver->request))
        WF_TRY(wf_ask_about(s, &source, solver, choice, WF_ASK_DESCRIPTION, .file = file));
    wf_choose_features(s, choice, solver->request, file->file.version, source);
    return WHEELFIT_OK;
}

/* In pip, --only-binary does not rule out a source that the user names. uv spares an editable. */
static bool may_compile(const wf_choice *choice, const wf_plan_request *request)
{
    const wf_candidate *direct = choice->direct;
    const wf_policy *policy = &request->policy;
    bool is_spared = direct && (direct->editable || (direct->is_folder && policy->is_resolved));
    bool is_bound = !direct || direct->is_locked || (policy->binds_named_files && !is_spared);
    if (is_bound && choice->package->build == WF_BUILD_NEVER && request->build != WF_BUILD_NEVER)
        return choice->shared;
    if (choice->shared || (direct && direct->is_plain && request->others == WF_OTHERS_TO_PIP))
        return true;
    return request->build != WF_BUILD_NEVER;
}

const char *wf_way_to_allow_source(wf_scope *s, const wf_policy *policy, const char *name)
{
    /* A package cannot be left out of :all:, but its name in --no-binary counts for more. */
    if (!policy->is_resolved && !wf_strings_have(&policy->only_binary, name))
        return wf_format(s, "pass --no-binary %s", name);
    return "leave it out of that setting";
}

static const char *way_to_compile(wf_scope *s, const wf_choice *choice,
                                  const wf_plan_request *request)
{
    if (request->build == WF_BUILD_NEVER)
        return "pass --build auto";
    return wf_format(s, "--only-binary or `no-build` applies to it; %s",
                     wf_way_to_allow_source(s, &request->policy, choice->package->name));
}

static int judge_compile(wf_scope *s, wf_choice *choice, const wf_solver *solver,
                         const wf_candidate *file)
{
    const wf_host *host = solver->request->host;
    bool may_share =
        solver->request->has_shared_cache && host->torch.folder && !solver->request->only_pins;
    if (!file->is_plain && (may_share || may_compile(choice, solver->request)))
        WF_TRY(choose_features(s, choice, solver, file));
    if (!file->is_plain && may_share) {
        const wf_shared_wheel *shared;
        WF_TRY(wf_ask_about(s, &shared, solver, choice, WF_ASK_SHARED, .file = file));
        choice->shared = shared->exists ? shared : NULL;
    }
    if (!may_compile(choice, solver->request)) {
        if (!wf_nearest_miss(choice) && !choice->conflicts.count)
            wf_refuse(s, &choice->verdict, WF_CODE_NO_SOURCE,
                      "has no wheel, and compiling is ruled out");
        WF_PUSHF(s, &choice->hints, "%s to compile it", way_to_compile(s, choice, solver->request));
        return WHEELFIT_OK;
    }
    if (file->is_plain || choice->shared)
        return WHEELFIT_OK;
    if (wf_is_windows(host)) {
        wf_refuse(s, &choice->verdict, WF_CODE_PLATFORM,
                  "must be compiled, and wheelfit compiles on Linux only");
        return WHEELFIT_OK;
    }
    if (choice->variant && !choice->variant->compiles)
        return WHEELFIT_OK;
    if (host->torch.stack.kind != WF_STACK_CPU)
        judge_targets(s, choice);
    WF_TRY(wf_ask_about(s, &choice->compilers, solver, choice, WF_ASK_TOOLKITS,
                        .variant = choice->variant));
    wf_verdict_merge(s, &choice->verdict, &choice->compilers->verdict);
    wf_strings_extend(s, &choice->hints, choice->compilers->hints.items);
    return WHEELFIT_OK;
}

static void add_rejection(wf_scope *s, wf_findings *all, const wf_choice *choice,
                          const wf_rejection *rejection)
{
    bool is_example = !choice->direct && rejection->file->file.is_wheel;
    const char *subject = wf_format(s, "%s%s: ", is_example ? "no wheel fits; the nearest is " : "",
                                    rejection->file->filename);
    WF_EACH (problem, rejection->problems) {
        if (problem->code == WF_CODE_DEPENDENCY)
            continue;
        wf_findings_add(s, all, problem->code, wf_format(s, "%s%s", subject, problem->message));
        subject = "also: ";
    }
}

/* Says why `example` and each source of `version` would not do, ahead of the other problems. */
static void refuse_with(wf_scope *s, wf_choice *choice, const wf_rejection *example,
                        const wf_version *version)
{
    wf_findings all = {0};
    if (example)
        add_rejection(s, &all, choice, example);
    WF_EACH (rejection, choice->rejected)
        if (!rejection->file->file.is_wheel && wf_candidate_is_of(rejection->file, version))
            add_rejection(s, &all, choice, rejection);
    WF_EACH (problem, choice->verdict.problems)
        wf_findings_add(s, &all, problem->code, problem->message);
    choice->verdict.problems = all;
}

static void take(wf_scope *s, wf_choice *choice, const wf_candidate *file,
                 const wf_evidence *evidence)
{
    const wf_rejection *nearest = wf_nearest_miss(choice);
    choice->action = WF_BUILD;
    choice->file = file;
    choice->evidence = evidence;
    choice->release = file->file.version ? file->file.version : evidence->version;
    choice->version = evidence->version ? evidence->version : choice->release;
    if (evidence->is_gated) {
        choice->variant = evidence->inspection.variant;
        choice->verdict.skipped.count = 0;
    }
    if (choice->shared)
        WF_PUSH(s, &choice->hints, "the shared cache has it compiled");
    else if (nearest)
        WF_PUSHF(s, &choice->hints, "no wheel fits; the nearest is %s",
                 wf_rejection_text(s, nearest));
    else if (!choice->direct && !choice->conflicts.count &&
             choice->package->build != WF_BUILD_ALWAYS)
        WF_PUSH(s, &choice->hints, "no index has a wheel of it");
}

/*
 * A source's own faults reject it. Whatever else stops its compile would stop any other's too, and
 * so refuses the package. `is_decided` unless it was rejected.
 */
static int try_source(wf_scope *s, bool *is_decided, wf_chooser *self, const wf_candidate *file,
                      const char *explanation)
{
    const wf_plan_request *request = self->solver->request;
    wf_choice *choice = self->choice, before = *choice;
    *is_decided = false;
    if (wf_reject_for_conflict(s, self, file)) {
        /* Another compile would most likely meet the same conflict, an hour later. */
        const wf_evidence *known = wf_facts_evidence(s, self->solver->facts, file);
        *is_decided = known && known->was_compiled;
        return WHEELFIT_OK;
    }
    wf_verdict claims = judge_claims(s, &choice->variant, self, file);
    WF_TRY(wf_judge_permission(s, &claims, self->solver, choice, file));
    if (!wf_fits(&claims)) {
        choice->variant = NULL;
        wf_reject(s, choice, file, claims.problems);
        return WHEELFIT_OK;
    }
    *is_decided = true;
    wf_verdict_merge(s, &choice->verdict, &claims);
    WF_ADD(s, &choice->hints, explanation);
    WF_TRY(judge_compile(s, choice, self->solver, file));
    if (!may_compile(choice, request) || !wf_fits(&choice->verdict)) {
        refuse_with(s, choice, wf_nearest_miss(choice), NULL);
        return WHEELFIT_OK;
    }

    const wf_evidence *evidence;
    WF_TRY(wf_ask_about(s, &evidence, self->solver, choice, WF_ASK_DESCRIPTION, .file = file));
    const wf_verdict *found = &evidence->inspection.verdict;
    bool is_incomplete = wf_findings_have(&found->problems, WF_CODE_NO_SOURCE);
    bool is_for_another =
        !evidence->is_gated && (wf_findings_have(&found->problems, WF_CODE_TORCH) ||
                                wf_findings_have(&found->problems, WF_CODE_PYTHON));
    if (!choice->direct && (is_incomplete || is_for_another)) {
        *choice = before;
        *is_decided = false;
        self->incomplete = is_incomplete ? file->file.version : self->incomplete;
        wf_reject(s, choice, file, found->problems);
    } else if (!wf_fits(found)) {
        choice->verdict.problems = found->problems;
        choice->hints = evidence->hints;
    } else if (!file->file.version && evidence->version &&
               !wf_specifier_allows(choice->requirement.specifier, evidence->version)) {
        wf_refuse(s, &choice->verdict, WF_CODE_NO_SOURCE, "%s is version %s, which is not %s",
                  file->filename, evidence->version->text, choice->requirement.specifier->text);
    } else {
        take(s, choice, file, evidence);
        if (request->model && !file->is_plain)
            WF_PUSH(s, &choice->hints, wf_model_choice_text(s, choice));
        wf_verdict_merge(s, &choice->verdict, found);
    }
    return WHEELFIT_OK;
}

/* Whether a source of that version was rejected with this problem. */
static bool had_problem(const wf_choice *choice, const wf_version *version, wf_code code)
{
    return WF_ANY(rejection, choice->rejected,
                  !rejection->file->file.is_wheel && wf_candidate_is_of(rejection->file, version) &&
                      wf_findings_have(&rejection->problems, code));
}

/* The release to look for in its repository, or NULL. An exact request may name an unlisted one. */
static const wf_version *wanted_release(const wf_chooser *self)
{
    const wf_choice *choice = self->choice;
    const wf_candidates *files = &self->files;
    const wf_specifier *specifier = choice->requirement.specifier;
    const wf_clause *pin = wf_specifier_pin(specifier);
    const wf_criteria *criteria = &choice->package->criteria;
    if (pin && !pin->wildcard) {
        /* A label asks for somebody's build, which no compile would give. */
        if (pin->version->local || !wf_specifier_allows(specifier, pin->version))
            return NULL;
        if (files->count)
            return files->items[0]->file.version;
        return choice->lookup->files.count ? pin->version : NULL;
    }
    WF_EACH (item, *files) {
        const wf_candidate *file = *item;
        const wf_version *version = file->file.version;
        if (!file->yanked &&
            (file->file.is_wheel || had_problem(choice, version, WF_CODE_NO_SOURCE)) &&
            (!criteria->recipe ||
             wf_recipe_variant(criteria->recipe, version,
                               self->solver->request->host->torch.stack.kind, &criteria->gpus)))
            return version;
    }
    return NULL;
}

static int give_up(wf_scope *s, wf_choice *choice, const char *cause, const char *hint)
{
    wf_refuse(s, &choice->verdict, WF_CODE_NO_SOURCE, "there is no source to compile: %s", cause);
    WF_ADD(s, &choice->hints, hint);
    return WHEELFIT_OK;
}

static int try_repository(wf_scope *s, bool *is_decided, wf_chooser *self,
                          const wf_version *release)
{
    const wf_plan_request *request = self->solver->request;
    wf_choice *choice = self->choice;
    /* The repository's tag would have the same problems as the sdist. */
    if (had_problem(choice, release, WF_CODE_PYTHON) || had_problem(choice, release, WF_CODE_GPU) ||
        had_problem(choice, release, WF_CODE_TORCH) ||
        had_problem(choice, release, WF_CODE_PLACEHOLDER) ||
        had_problem(choice, release, WF_CODE_EXCLUDED))
        return WHEELFIT_OK;
    /* It would also have the Requires-Python that all the release's wheels have. */
    const wf_rejection *nearest = wf_nearest_miss(choice);
    if (nearest && wf_candidate_is_of(nearest->file, release) &&
        wf_rules_out_python(nearest, request->host))
        return WHEELFIT_OK;
    if (wf_is_windows(request->host))
        return give_up(s, choice, "wheelfit compiles on Linux only", NULL);
    if (!may_compile(choice, request))
        return give_up(
            s, choice, "its repository was not looked up, as compiling is ruled out",
            wf_format(s, "%s to try its repository", way_to_compile(s, choice, request)));
    if (choice->lookup->is_locked)
        return give_up(s, choice, "the lock has no sdist that can be built",
                       "lock another version");
    if (request->require_hashes || request->is_hashed || choice->package->hashes.count)
        return give_up(
            s, choice, "hashes are required, and a repository's tag has none",
            "pass its repository's URL and a commit, as in `wheelfit install git+URL@COMMIT`");

    const wf_repository *found;
    WF_TRY(wf_ask_about(s, &found, self->solver, choice, WF_ASK_REPOSITORY, .version = release));
    if (!found->source)
        return give_up(s, choice, found->explanation, WF_HINT_NAME_REPOSITORY);
    WF_TRY(try_source(s, is_decided, self, found->source, found->explanation));
    if (!*is_decided && had_problem(choice, release, WF_CODE_NO_SOURCE))
        WF_PUSH(s, &choice->hints, WF_HINT_NAME_REPOSITORY);
    return WHEELFIT_OK;
}

/* What other packages require of it, as "; demo 1.0 requires dep<2"; or "". */
static const char *dependents_text(wf_scope *s, const wf_choice *choice,
                                   const wf_plan_request *request)
{
    wf_buffer text = {0};
    WF_EACH (dependency, choice->wanted_by) {
        const wf_choice *by = (*dependency)->by;
        if (choice->wanted_by.count > 1)
            wf_appendf(s, &text, "; %s%s%s requires %s", by ? by->package->name : "the request",
                       by && by->release ? " " : "",
                       by && by->release ? wf_version_public_text(s, by->release) : "",
                       wf_requirement_text(s, &(*dependency)->requirement));
    }
    WF_EACH (bound, request->constraints)
        if (wf_equal(bound->name, choice->package->name) && wf_is_users_constraint(request, bound))
            wf_appendf(s, &text, "; a constraint requires %s", wf_requirement_text(s, bound));
    return wf_buffer_text(&text);
}

static void refuse_unlisted(wf_scope *s, wf_choice *choice, const wf_solver *solver)
{
    const wf_specifier *specifier = choice->requirement.specifier;
    const wf_recipe *recipe = choice->package->criteria.recipe;
    const wf_version *newest = choice->direct ? choice->direct->file.version : NULL;
    if (!choice->direct && choice->lookup->files.count)
        newest = choice->lookup->files.items[0]->file.version;
    const char *nearest = wf_nearest(&solver->facts->extensions, choice->package->name);
    bool is_bare = !wf_is_bounded(&choice->requirement);
    if (choice->lookup && choice->lookup->was_recalled)
        WF_PUSH(s, &choice->hints, WF_HINT_REFRESH);
    if (newest && is_bare && recipe && recipe->oldest) {
        wf_refuse(s, &choice->verdict, WF_CODE_NO_SOURCE,
                  "the newest version listed is %s, and those before %s are an outdated package of "
                  "the same name",
                  wf_version_public_text(s, newest), recipe->oldest->text);
        WF_ADD(s, &choice->hints,
               wf_is_windows(solver->request->host)
                   ? "name an exact version to take an older one"
                   : "name an exact version to take an older one, or to look for a newer one's tag",
               WF_HINT_NAME_REPOSITORY);
    } else if (newest) {
        wf_refuse(s, &choice->verdict, WF_CODE_NO_SOURCE,
                  "no version matches %s; the newest is %s%s", is_bare ? "" : specifier->text,
                  wf_version_public_text(s, newest), dependents_text(s, choice, solver->request));
    } else if (choice->package->repeat) {
        wf_refuse(s, &choice->verdict, WF_CODE_NO_SOURCE,
                  "no index that it is known to have come from lists it");
    } else {
        wf_refuse(s, &choice->verdict, WF_CODE_NO_SOURCE, "no index lists a package of this name");
        if (recipe && solver->request->no_default_index)
            WF_PUSH(s, &choice->hints,
                    "its publishers were not asked, since --no-default-index is set");
        else if (nearest && !wf_equal(nearest, choice->package->name))
            WF_PUSHF(s, &choice->hints, "did you mean %s?", nearest);
        else if (!recipe)
            WF_PUSH(s, &choice->hints, WF_HINT_SPELLING);
        if (recipe)
            WF_PUSH(s, &choice->hints, WF_HINT_NAME_REPOSITORY);
    }
}

void wf_explain_repeat(wf_scope *s, wf_choice *choice)
{
    const char *name = choice->package->name;
    const wf_repeat *repeat = choice->package->repeat;
    const wf_origin *origin = &repeat->origin;
    WF_EACH (each, repeat->required_by)
        WF_PUSHF(s, &choice->hints, "the installed %s requires %s", each->by,
                 wf_requirement_text(s, &each->requirement));
    if (choice->direct || repeat->required_by.count ||
        !wf_findings_have(&choice->verdict.problems, WF_CODE_NO_SOURCE))
        return;
    if (origin->url)
        WF_PUSHF(s, &choice->hints,
                 "it came from %s, and another index may mean another project "
                 "by its name",
                 origin->listed_at ? origin->listed_at->url : origin->url);
    WF_PUSHF(s, &choice->hints,
             "name its %s or URL to `wheelfit install`, or take the project that your "
             "indexes have: wheelfit install --reinstall %s",
             WF_ON_WINDOWS ? "wheel's path" : "source folder", name);
}

int wf_choose_source(wf_scope *s, wf_chooser *chooser)
{
    wf_choice *choice = chooser->choice;
    bool is_decided = false;
    WF_EACH (item, chooser->files) {
        const wf_candidate *file = *item;
        /* An older sdist is no answer to an incomplete one: it was most likely packed alike. */
        if (!file->file.is_wheel &&
            (!chooser->incomplete || wf_candidate_is_of(file, chooser->incomplete)))
            WF_TRY(try_source(s, &is_decided, chooser, file, NULL));
        if (is_decided)
            return WHEELFIT_OK;
    }

    bool is_listed = chooser->files.count || choice->rejected.count || choice->conflicts.count;
    const wf_version *release = chooser->incomplete;
    if (!choice->direct && !choice->conflicts.count) {
        release = release ? release : wanted_release(chooser);
        if (release)
            WF_TRY(try_repository(s, &is_decided, chooser, release));
    }
    if (is_decided)
        return WHEELFIT_OK;

    wf_findings cause = choice->verdict.problems;
    choice->verdict.problems = (wf_findings){0};
    if (!is_listed)
        refuse_unlisted(s, choice, chooser->solver);
    const wf_rejection *example = wf_nearest_miss(choice);
    wf_verdict_merge(s, &choice->verdict, &(wf_verdict){.problems = cause});
    if (!cause.count && example && !choice->direct && !choice->conflicts.count)
        wf_refuse(s, &choice->verdict, WF_CODE_NO_SOURCE, "there is no source to compile");
    if (!example && !release && !choice->conflicts.count)
        example = choice->rejected.items;
    refuse_with(s, choice, example, release);
    return WHEELFIT_OK;
}
