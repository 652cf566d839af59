#include "base/path.h"

#include "execute/learn.h"
#include "execute/mend.h"
#include "execute/pins.h"
#include "execute/receipt.h"
#include "execute/trial.h"
#include "wheel/cache.h"

/* The first that includes a file is its kind, and the last takes the rest. */
static const wf_artifact_kind *const kinds[] = {&wf_wheel_kind, &wf_conda_kind,
                                                &wf_source_code_kind};

static int learn_package(wf_scope *s, const void **answer, wf_planner *self,
                         const wf_question *question)
{
    wf_package *package = wf_package_new(s, &self->request, &self->facts, question->name);
    package->unasked_publisher = wf_catalog_unasked_publisher(self->job->catalog, question->name);
    *answer = package;
    return WHEELFIT_OK;
}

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
    /* It may be a build that has stood in for the sdist. */
    if (receipt && !WF_ANY(file, locked, (*file)->file.is_wheel))
        return false;
    return !WF_ANY(file, locked,
                   sha256 && (*file)->sha256
                       ? wf_equal(sha256, (*file)->sha256)
                       : wf_version_compare(dist->version, (*file)->file.version) == 0);
}

static int learn_installed(wf_scope *s, const void **answer, wf_planner *self,
                           const wf_question *question)
{
    wf_job *job = self->job;
    const wf_package *package = question->choice->package;
    wf_artifact *artifact = WF_NEW(s, wf_artifact);
    wf_evidence *installed = &artifact->evidence;
    const wf_dist *dist = job->host.python.destination == WF_TARGET_FOLDER && package->is_requested
                              ? wf_environment_own(&job->environment, package->name)
                              : wf_dists_find(&job->environment.dists, package->name);
    *answer = installed;
    if (!dist)
        return WHEELFIT_OK;
    const cJSON *receipt = wf_json_peek(s, wf_path_join(s, dist->info, WF_RECEIPT));
    if (departs_from_lock(s, job, dist, receipt))
        return WHEELFIT_OK;
    /* An editable that its author has compiled by hand must not give way to an index's wheel. */
    *installed = (wf_evidence){
        .next = WF_ASK_NOTHING,
        .inspection = question->choice->direct
                          ? wf_gate_dist(s, job, &package->criteria, dist)
                          : wf_gate_dist_as_it_is(s, job, &package->criteria, dist),
        .is_gated = true,
        .is_stale = wf_receipt_is_stale(s, receipt, job, package),
        .version = dist->version,
        .sha256 = wf_json_text(receipt, "sha256"),
        .origin = wf_json_text(receipt, "origin"),
    };
    wf_judge_overwritten(s, &installed->inspection.verdict, self, dist);
    if (self->request.installs && is_worth_importing(s, installed, question->choice, job) &&
        wf_try_installed(s, &artifact->import, &installed->inspection, job, dist) != WHEELFIT_OK)
        wf_detail(s, "Not imported: %s", wf_error_message(s));
    installed->fails_import =
        wf_findings_have(&installed->inspection.verdict.problems, WF_CODE_IMPORT);
    return WHEELFIT_OK;
}

static int learn_listing(wf_scope *s, const void **answer, wf_planner *self,
                         const wf_question *question)
{
    const wf_choice *choice = question->choice;
    wf_lookup *lookup = WF_NEW(s, wf_lookup);
    if (question->topic == WF_ASK_COMMUNITY) {
        *lookup = *choice->lookup;
        lookup->has_untrusted = true;
    }
    size_t count = lookup->files.count;
    for (size_t i = 0; i < WF_COUNT(kinds); i++)
        if (kinds[i]->list && !(self->is_trial && lookup->has_untrusted))
            WF_TRY(kinds[i]->list(s, lookup, self->job, choice));
    if (lookup->files.count > count)
        wf_candidates_sort(s, &lookup->files, &self->job->host);
    *answer = lookup;
    return WHEELFIT_OK;
}

static int learn_trust(wf_scope *s, const void **answer, wf_planner *self,
                       const wf_question *question)
{
    static const bool answers[] = {false, true};
    const wf_questioner *user = &self->job->questioner;
    const char *text = wf_format(s,
                                 "No trusted publisher has a wheel of %s that fits. %s, a "
                                 "community publisher, has\n  %s\nTrust it this once?",
                                 question->name, question->file->publisher, question->file->url);
    *answer = &answers[wf_planner_downloads(self) && user->ask && user->ask(text, user->user)];
    return WHEELFIT_OK;
}

/* A wheel's URL is met by what came from it. A lock's is by its version, and so is torch's. */
static bool is_file_installed(wf_scope *s, const wf_candidate *file,
                              const wf_environment *environment)
{
    const wf_dist *dist = wf_dists_find(&environment->dists, file->file.name);
    if (!dist || !file->file.is_wheel)
        return false;
    const cJSON *origin = wf_json_peek_text(s, wf_dist_info(s, dist, "direct_url.json"));
    const char *url = wf_json_text(origin, "url");
    if ((file->is_locked && !url) || wf_environment_holds(environment, dist->name))
        return wf_version_compare(dist->version, file->file.version) == 0;
    return !wf_starts_with(file->url, "file:") && url &&
           wf_equal(wf_url_without_tokens(s, url), wf_url_without_tokens(s, file->url));
}

/*
 * A target folder gets only the dependencies that the environment lacks. But it must get what a
 * line names, and everything if it is the installer's own target, as it would from the installer.
 */
static bool must_fill_target(const wf_planner *planner)
{
    const wf_job *job = planner->job;
    const wf_environment *environment = &job->environment;
    if (job->host.python.destination != WF_TARGET_FOLDER)
        return false;
    WF_EACH (line, planner->pip_lines) {
        const char *name = line->root.requirement.name;
        if (name && wf_dists_find(&environment->dists, name) &&
            !wf_environment_own(environment, name) && !wf_environment_holds(environment, name))
            return true;
    }
    return job->policy.has_own_target;
}

static void add_lines(wf_scope *s, wf_pip_task *task, const wf_planner *planner)
{
    const wf_plan_request *request = &planner->request;
    task->lines = (wf_strings){0};
    wf_strings_extend(s, &task->lines, request->lines.items);
    task->has_unread_lines = request->upgrade && request->lines.count;
    task->reinstalls = (request->reinstall && request->lines.count) || must_fill_target(planner);
    WF_EACH (line, planner->pip_lines)
        if (line->root.file && is_file_installed(s, line->root.file, &planner->job->environment) &&
            (!task->reinstalls ||
             wf_environment_holds(&planner->job->environment, line->root.file->file.name)))
            WF_KEEP_IF(text, task->lines, *text != line->text);
        else if (line->root.requirement.name && !line->root.file)
            WF_PUSH(s, &task->read_lines, line->root.requirement);
        else
            task->has_unread_lines = true;
}

wf_pip_task wf_pip_task_for(wf_scope *s, const wf_planner *planner, const wf_choices *choices,
                            const wf_requirements *requirements)
{
    const wf_options *options = &planner->job->options;
    wf_pip_task task = {.requirements = *requirements,
                        .extensions = wf_catalog_recipe_names(s, planner->job->catalog)};
    add_lines(s, &task, planner);
    bool upgrades_others =
        task.lines.count || wf_strings_have(&planner->job->policy.upgrade, WF_ALL_NAMES);
    WF_ADD(s, &task.options, options->pre ? "--pre" : NULL, options->no_deps ? "--no-deps" : NULL,
           options->upgrade && upgrades_others ? "--upgrade" : NULL,
           options->no_build_isolation ? "--no-build-isolation" : NULL);
    WF_EACH (name, options->no_binary)
        WF_PUSH(s, &task.options, wf_format(s, "--no-binary=%s", *name));
    WF_EACH (name, options->only_binary)
        WF_PUSH(s, &task.options, wf_format(s, "--only-binary=%s", *name));
    WF_EACH (setting, options->config_settings)
        if (task.lines.count)
            WF_PUSH(s, &task.options, wf_format(s, "--config-settings=%s", *setting));
    WF_EACH (item, *choices) {
        const wf_choice *choice = *item;
        if (choice->release)
            WF_PUSH(s, &task.given,
                    (wf_pip_given){choice->package->name, choice->release,
                                   choice->evidence->inspection.metadata,
                                   choice->action == WF_KEEP});
    }
    return task;
}

/* To pip, a package whose page is down is one that does not exist. That must cost no version. */
static int check_reachable(wf_scope *s, const wf_job *job, const char *name)
{
    wf_lookup lookup;
    WF_TRY(wf_catalog_find(s, &lookup, job->catalog, name, NULL));
    if (lookup.unreachable.count)
        return wf_fail_with(s, WHEELFIT_NETWORK, lookup.unreachable.items[0]);
    bool is_remote = lookup.lacks_cached;
    WF_EACH (file, lookup.files)
        is_remote = is_remote || !wf_starts_with((*file)->url, "file:");
    return job->options.offline && is_remote
               ? wf_fail(s, WHEELFIT_NETWORK, "%s is not installed, and --offline is set", name)
               : WHEELFIT_OK;
}

static int learn_dry_run(wf_scope *s, const void **answer, wf_planner *self,
                         const wf_question *question)
{
    /* With another extension in the request, the question is another. */
    *answer = NULL;
    if (wf_discover_named(s, self, &question->requirements) ||
        wf_request_damaged(s, self, &question->requirements))
        return WHEELFIT_OK;
    wf_dry_run *dry_run = WF_NEW(s, wf_dry_run);
    wf_pip_task task = wf_pip_task_for(s, self, &question->planned, &question->requirements);
    int status = wf_pip_try(s, dry_run, &self->job->pip, &task);
    const wf_error *error = wf_error_save(s);
    if (wf_discover_in_dry_run(s, self, dry_run, question))
        return WHEELFIT_OK;
    wf_fail_with(s, status, error);
    *answer = dry_run;
    self->blamed_lines = dry_run->blamed_lines;
    wf_strings_extend(s, &self->blamed_requirements, dry_run->blamed_requirements.items);
    if (status == WHEELFIT_OK && dry_run->unfound)
        status = check_reachable(s, self->job, dry_run->unfound);
    /* The conflict may be for want of a source whose build has yet to name it. */
    if (status == WHEELFIT_OK && dry_run->conflict && task.given.count < question->planned.count)
        status = wf_fail(s, WHEELFIT_MISFIT, "%s", dry_run->conflict);
    if (status == WHEELFIT_OK || wf_planner_downloads(self))
        return status;
    /* The plan is of use without it. */
    char text[WF_ERROR_TEXT_SIZE];
    wf_blame_pins(s, status, self);
    *dry_run = (wf_dry_run){.failure = wf_copy(s, wf_error_format(text, wf_error_save(s)))};
    return wf_check_cancel(s);
}

static int take_step(wf_scope *s, wf_artifact *artifact, wf_planner *self,
                     const wf_question *question)
{
    const wf_artifact_kind *const *kind = kinds;
    while (kind != kinds + WF_COUNT(kinds) - 1 && !(*kind)->includes(artifact->file))
        kind++;
    return (*kind)->steps[question->topic](s, artifact, self, question);
}

static int learn_description(wf_scope *s, const void **answer, wf_planner *self,
                             const wf_question *question)
{
    wf_artifact *artifact = WF_NEW(s, wf_artifact);
    artifact->file = question->file;
    artifact->evidence = (wf_evidence){
        .next = WF_ASK_DOWNLOAD,
        .inspection = {.needs = question->file->needs, .verdict = wf_job_verdict(self->job)}};
    *answer = &artifact->evidence;
    return take_step(s, artifact, self, question);
}

/* Side by side. Without a published hash, the server would be asked a second time. */
static int prefetch(wf_scope *s, const wf_planner *self)
{
    wf_candidates wheels = {0};
    WF_EACH (question, self->plan.questions)
        if (question->topic == WF_ASK_DOWNLOAD && wf_wheel_kind.includes(question->file) &&
            question->file->sha256 && !question->choice->evidence->is_gated &&
            !question->choice->follows_misfit)
            WF_PUSH(s, &wheels, (wf_candidate *)question->file);
    return wheels.count > 1 ? wf_prefetch_wheels(s, self->job->net, &self->job->store, &wheels)
                            : WHEELFIT_OK;
}

static int learn(wf_scope *s, wf_planner *self, const wf_question *question)
{
    static wf_learner *const learners[WF_ASK_NOTHING] = {
        [WF_ASK_PACKAGE] = learn_package,          [WF_ASK_INSTALLED] = learn_installed,
        [WF_ASK_LOCATION] = wf_learn_location,     [WF_ASK_LISTING] = learn_listing,
        [WF_ASK_COMMUNITY] = learn_listing,        [WF_ASK_TRUST] = learn_trust,
        [WF_ASK_REPOSITORY] = wf_learn_repository, [WF_ASK_TOOLKITS] = wf_learn_toolkits,
        [WF_ASK_DESCRIPTION] = learn_description,  [WF_ASK_DRY_RUN] = learn_dry_run,
        [WF_ASK_SHARED] = wf_learn_shared,         [WF_ASK_PERMISSION] = wf_learn_permission,
        [WF_ASK_STAGING] = wf_learn_staging,
    };
    const void *answer;
    WF_TRY(wf_check_cancel(s));
    if (learners[question->topic]) {
        WF_TRY(learners[question->topic](s, &answer, self, question));
        wf_facts_record(s, &self->facts, question, answer);
        return WHEELFIT_OK;
    }
    bool has_failed = false;
    if (question->topic == WF_ASK_DOWNLOAD)
        WF_TRY(prefetch(s, self));
    else if (self->request.installs && !question->is_urgent)
        WF_TRY(wf_rehearse(s, &has_failed, self));
    if (has_failed)
        return WHEELFIT_OK;
    if (question->topic == WF_ASK_COMPILE) {
        WF_TRY(wf_try_pins(s, self));
        WF_TRY(wf_compile_together(s, &question, self));
    }
    return wf_concerning(s, question->name,
                         take_step(s, wf_artifact_of(question->choice), self, question));
}

static void note_changes(wf_scope *s, const wf_plan *old, const wf_plan *plan)
{
    WF_EACH (before, old->choices) {
        const wf_choice *choice = wf_choices_find(&plan->choices, (*before)->package->name);
        if (choice && choice->file != (*before)->file &&
            !(choice->action == WF_REFUSE && choice->conflicts.count))
            WF_EACH (rejection, choice->rejected)
                if (rejection->file == (*before)->file)
                    wf_note(s, "Passing over %s", wf_rejection_text(s, rejection));
    }
}

static wf_facts first_facts(wf_scope *s, const wf_job *job)
{
    wf_facts facts = {.extensions = *wf_catalog_names(job->catalog),
                      .torch_parts = wf_torch_parts(s, &job->environment)};
    wf_strings names = wf_catalog_recipe_names(s, job->catalog);
    WF_EACH (name, names)
        WF_PUSH(s, &facts.recipes, wf_catalog_recipe(job->catalog, *name));
    return facts;
}

/* A pin such as 2.1.1+pt20cu118 names one build, most likely that of the machine that froze it. */
static bool blames_label(wf_scope *s, int status, const wf_root *root)
{
    const wf_clause *pin = wf_specifier_pin(root->requirement.specifier);
    if (!pin || !pin->version->local)
        return false;
    if (root->place)
        wf_about(s, root->place, status);
    wf_add_hint(s, "+%s names one build; write %s==%s to get one that fits here",
                pin->version->local, root->requirement.name,
                wf_version_public_text(s, pin->version));
    return true;
}

static int point_to_frozen_line(wf_scope *s, int status, const wf_planner *planner)
{
    WF_EACH (root, planner->request.roots) {
        const wf_choice *choice = wf_choices_find(&planner->plan.choices, root->requirement.name);
        if (choice && choice->action == WF_REFUSE && !choice->conflicts.count &&
            blames_label(s, status, root))
            return status;
    }
    WF_EACH (line, planner->pip_lines)
        if (line->root.requirement.name &&
            wf_strings_have(&planner->blamed_lines, line->root.requirement.name) &&
            blames_label(s, status, &line->root))
            return status;
    return status;
}

static void consider_shared_cache(wf_scope *s, wf_planner *planner)
{
    wf_job *job = planner->job;
    wf_plan_request *request = &planner->request;
    if (job->shared && (request->is_hashed || request->require_hashes) && !job->options.key.count) {
        wf_warn(s, "hashes are required, so the shared cache is used only with --key");
        job->shared = NULL;
    }
    request->has_shared_cache = job->shared && job->host.torch.folder && !request->only_pins;
}

static int solve_and_learn(wf_scope *s, wf_planner *planner)
{
    wf_scope *held = wf_scope_open(s);
    for (;;) {
        wf_scope *round = wf_scope_open(s);
        wf_plan plan;
        int status = wf_solve(round, &plan, &planner->request, &planner->facts);
        bool is_whole = status == WHEELFIT_OK ? !plan.is_waiting : plan.is_refused;
        if (is_whole) {
            if (wf_planner_downloads(planner))
                note_changes(round, &planner->plan, &plan);
            wf_scope_close(held);
            held = round;
            planner->plan = plan;
        }
        WF_TRY(plan.is_refused ? WHEELFIT_OK : status);
        const wf_question *question = wf_plan_next_question(&plan, planner->left_open);
        if (!question)
            return status;
        WF_TRY(wf_concerning(s, question->name, learn(s, planner, question)));
        if (!is_whole)
            wf_scope_close(round);
    }
}

int wf_planner_run(wf_scope *s, wf_planner *planner)
{
    planner->facts = first_facts(s, planner->job);
    planner->plan = (wf_plan){0};
    consider_shared_cache(s, planner);
    wf_strings_extend(s, &planner->facts.extensions, planner->discovered.items);
    return wf_planner_resume(s, planner);
}

int wf_planner_resume(wf_scope *s, wf_planner *planner)
{
    int status = solve_and_learn(s, planner);
    /* Which torch the pins allow is yet to be seen. */
    if (!wf_planner_lacks_torch(planner))
        wf_blame_pins(s, status, planner);
    WF_EACH (each, planner->folder_hints)
        if (status != WHEELFIT_OK && wf_equal(each->name, wf_error_save(s)->subject))
            wf_add_hint(s, "%s", each->hint);
    return status == WHEELFIT_MISFIT ? point_to_frozen_line(s, status, planner) : status;
}

bool wf_planner_lacks_torch(const wf_planner *planner)
{
    return planner->request.torch_lines.count ||
           (!planner->request.no_deps &&
            WF_ANY(choice, planner->plan.choices,
                   wf_findings_have(&(*choice)->verdict.problems, WF_CODE_NO_TORCH)));
}
