/* A source to compile: an sdist, a repository or a folder. */
#include "artifact/source.h"
#include "artifact/compilers.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "builder/project.h"
#include "commit/guard.h"
#include "fit/judge.h"
#include "job/job.h"
#include "pep/metadata.h"
#include "pep/pin.h"
#include "plan/trim.h"
#include "repair/rules.h"
#include "wheel/cache.h"

/* Turns the error into the source's problem. */
static int misfit(wf_scope *s, wf_artifact *artifact, const wf_choice *choice, wf_code code)
{
    wf_evidence *evidence = &artifact->evidence;
    const wf_error *error = wf_error_save(s);
    const char *cause = error->message;
    WF_EACH_HINT (hint, error)
        WF_PUSH(s, &evidence->hints, hint);
    /* A listed source gives way to the next, and takes its hints with it. */
    if (code == WF_CODE_NO_SOURCE && !choice->direct && evidence->hints.count)
        cause = wf_format(s, "%s (%s)", cause, wf_join(s, &evidence->hints, "; "));
    if (code == WF_CODE_NO_SOURCE)
        WF_PUSH(s, &evidence->hints,
                artifact->build->source.kind == WF_GIT
                    ? "name another revision, or pass a folder that has what it lacks"
                    : "pass its repository's URL, as in `wheelfit install git+URL@TAG`");
    wf_findings_add(s, &evidence->inspection.verdict.problems, code, cause);
    evidence->next = WF_ASK_NOTHING;
    return wf_check_cancel(s);
}

/* Which of its files a build asks for can depend on all of these. NULL if its hash is not known. */
static const char *attempt_text(wf_scope *s, const wf_job *job, const wf_choice *choice,
                                const wf_candidate *file)
{
    const char *sha256 = wf_archive_likely_hash(s, &job->store, file);
    if (!sha256)
        return NULL;
    return wf_format(s, "%s %s %s %s", sha256, choice->variant ? choice->variant->name : "",
                     wf_stack_text(s, &job->host.torch.stack),
                     wf_targets_text(s, &choice->package->criteria.gpus));
}

/* Only once the repository has built in their place: until then, a header that the sdists lack may
 * be one that this machine lacks. */
static void remember_incomplete(wf_scope *s, const wf_job *job, const wf_choice *choice)
{
    WF_EACH (rejection, choice->rejected) {
        const wf_finding *problem = rejection->problems.items;
        if (problem->code != WF_CODE_NO_SOURCE || rejection->file->is_unbuildable ||
            !wf_candidate_is_of(rejection->file, choice->release))
            continue;
        const char *attempt = attempt_text(s, job, choice, rejection->file);
        wf_json note = wf_json_new_document(s);
        wf_json_add_text(note, "cause", problem->message);
        if (attempt)
            wf_store_remember(note, &job->store, "incomplete", attempt);
    }
}

/* Notes what a source that the user names is built from and for, if that can be told. */
static void note_origin(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                        const wf_package *package)
{
    const wf_candidate *file = artifact->file;
    const char *identity = artifact->build->source.identity;
    wf_strings fields = {0};
    if (!identity)
        identity = artifact->build->stamp =
            wf_project_stamp(s, artifact->build->source.path, file->editable, &job->store);
    WF_ADD(s, &fields, identity, file->editable);
    if (!file->is_plain)
        WF_ADD(s, &fields, wf_version_text(job->host.torch.version),
               wf_gpus_text(s, &package->criteria.gpus),
               wf_join(s, &artifact->build->unwanted, ","), package->variant);
    artifact->evidence.origin = identity ? wf_key(s, &fields) : NULL;
}

/* Takes metadata that is the wheel's own, and so can refuse it before it is built. */
static int declare(wf_scope *s, wf_evidence *evidence, const wf_job *job, const char *metadata)
{
    wf_needs needs = {0};
    wf_requirements required = {0};
    wf_verdict verdict = {0};
    evidence->inspection.metadata = metadata;
    WF_TRY(wf_needs_add_metadata(s, &needs, metadata, &job->host));
    WF_TRY(wf_metadata_requirements(s, &required, metadata, &job->host.python.markers, NULL));
    wf_judge(s, &verdict, &needs, &job->host, &(wf_targets){0});
    if (wf_requirements_find(&required, "torch") && !job->options.no_deps)
        wf_judge_package(s, &verdict, NULL, &job->host);
    wf_verdict_merge(s, &evidence->inspection.verdict, &(wf_verdict){.problems = verdict.problems});
    return WHEELFIT_OK;
}

static int download(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                    const wf_question *question)
{
    wf_compilation *build = artifact->build;
    const wf_candidate *file = artifact->file;
    wf_evidence *evidence = &artifact->evidence;
    const char *missing = NULL;
    wf_unpacked_source *unpacked;
    int status = wf_unpack_source(&unpacked, job, file);
    const wf_source *source = &unpacked->source;
    build->source = *source;
    /* The user did not ask for this repository, so they must hear what led to it too. */
    if (file->is_from_metadata && (status == WHEELFIT_NETWORK || status == WHEELFIT_USAGE))
        return misfit(s, artifact, question->choice, WF_CODE_NO_SOURCE);
    WF_TRY(source->kind == WF_GIT ? wf_about(s, file->url, status) : status);
    WF_TRY(wf_check_listed_hash(s, job->net, &job->store, question, source->identity));
    evidence->next = WF_ASK_CONFIGURE;
    evidence->version = file->file.version ? NULL : unpacked->project.version;
    const wf_package *package = question->choice->package;
    evidence->are_kernels_known = true;
    if (wf_trims_by_name(package, question->request))
        evidence->kernels = unpacked->kernels;
    build->unwanted = wf_omitted_by_name(s, package, question->request, &evidence->kernels);
    if (question->choice->direct)
        note_origin(s, artifact, job, package);
    /* An extension's PKG-INFO may name the torch that it was packed with, so its build is asked. */
    wf_evidence stated = {0};
    build->stated =
        wf_metadata_unpinned(s, NULL, unpacked->project.metadata, &package->criteria.ignored_pins);
    WF_TRY(declare(s, file->is_plain ? evidence : &stated, job, build->stated));
    if (wf_fits(&stated.inspection.verdict))
        evidence->inspection.metadata = build->stated;

    /* No build will show whether it is whole, so a plainly hollow one is looked for. */
    if (source->kind == WF_SDIST && question->request->only_pins && !question->choice->direct)
        WF_TRY(wf_sdist_find_missing(s, &missing, &job->store, source->path));
    if (!missing)
        return WHEELFIT_OK;
    wf_set_error(s, "its source lacks %s", missing);
    return misfit(s, artifact, question->choice, WF_CODE_NO_SOURCE);
}

static int describe(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                    const wf_question *question)
{
    const wf_candidate *file = artifact->file;
    artifact->build = WF_NEW(s, wf_compilation);
    const char *attempt =
        question->choice->direct ? NULL : attempt_text(s, job, question->choice, file);
    const char *cause =
        attempt ? wf_json_text(wf_store_recall(s, &job->store, "incomplete", attempt), "cause")
                : NULL;
    if (cause) {
        wf_refuse(s, &artifact->evidence.inspection.verdict, WF_CODE_NO_SOURCE, "%s", cause);
        return WHEELFIT_OK;
    }
    /* A named source says whether it is installed already, and an sdist what it depends on. Any
     * source says which kernels it has. */
    bool is_needed =
        question->choice->direct || wf_trims_by_name(question->choice->package, question->request);
    if (wf_downloads(question->request))
        return is_needed ? download(s, artifact, job, question) : WHEELFIT_OK;
    bool is_worth_reading =
        wf_may_open(question->request, file) &&
        (is_needed || (!question->request->no_deps && !wf_starts_with(file->url, "git+")));
    if (is_worth_reading && download(s, artifact, job, question) != WHEELFIT_OK)
        wf_detail(s, "Not read: %s", wf_error_message(s));
    return wf_check_cancel(s);
}

/* Takes the name and version that the build states, since a folder's name was only a guess. */
static int identify(wf_scope *s, wf_artifact *artifact, const wf_job *job, const wf_choice *choice,
                    const char *name, const wf_version *version)
{
    bool was_guessed = !artifact->file->file.version && !choice->requirement.url;
    if ((!was_guessed && !wf_equal(name, choice->package->name)) ||
        wf_environment_holds(&job->environment, name))
        return wf_fail(s, WHEELFIT_INVALID, "%s builds a wheel of %s", artifact->file->filename,
                       name);
    artifact->evidence.name = name;
    artifact->evidence.version = version;
    return WHEELFIT_OK;
}

typedef struct {
    const wf_job *job;
    const wf_criteria *criteria;
    const wf_candidate *file;
} reviewer;

static int review(wf_scope *s, wf_review *outcome, void *context, const char *path)
{
    const reviewer *self = context;
    wf_artifact built = {.file = self->file, .build = WF_NEW(s, wf_compilation)};
    const wf_inspection *inspection = &built.evidence.inspection;
    WF_TRY(wf_artifact_gate_built(s, &built, self->job, self->criteria, path));
    /* A unit may hold only calls to CUDA's libraries, and so no code of its own. */
    *outcome =
        (wf_review){wf_fits(&inspection->verdict) && !inspection->verdict.overruled,
                    inspection->needs.gpu_code.count || inspection->build.gpu_units,
                    inspection->compiles_at_first_use,
                    WF_TEXTS(s, each, inspection->verdict.problems, wf_code_name(each->code))};
    return WHEELFIT_OK;
}

static void note_lifted_pins(wf_scope *s, const wf_artifact *artifact, const char *name)
{
    wf_strings pins = artifact->build->lifted_pins;
    WF_EACH (pin, artifact->build->tool_pins.lifted)
        wf_strings_add_once(s, &pins, *pin);
    if (pins.count)
        wf_note(s, "%s: ignoring its %s on %s", name, pins.count > 1 ? "pins" : "pin",
                wf_join(s, &pins, " and "));
}

/* Gates the wheel, if the step of the build that ended with `status` has given one. */
static int conclude(wf_scope *s, wf_artifact *artifact, const wf_job *job, const wf_choice *choice,
                    int status)
{
    wf_compilation *build = artifact->build;
    wf_evidence *evidence = &artifact->evidence;
    if (status == WHEELFIT_MISFIT)
        return misfit(s, artifact, choice, build->result.cause);
    if (status != WHEELFIT_OK || !build->result.wheel)
        return status;
    wf_criteria criteria = choice->package->criteria;
    build->request = wf_build_request_for(s, artifact, job, choice);
    WF_TRY(wf_admit_built(s, artifact, job, &criteria, build->result.wheel));
    const wf_filename *built = &artifact->wheel_file->file;
    WF_TRY(identify(s, artifact, job, choice, built->name, built->version));
    if (!wf_equal(built->name, choice->package->name))
        criteria.recipe = wf_catalog_recipe(job->catalog, built->name);
    WF_TRY(wf_artifact_gate(s, artifact, job, &criteria));
    if (build->toolchain &&
        (wf_findings_have(&evidence->inspection.verdict.problems, WF_CODE_LIBSTDCXX) ||
         wf_findings_have(&evidence->inspection.verdict.problems, WF_CODE_SYMBOL)))
        WF_ADD(s, &evidence->hints, wf_libstdcxx_hint(s, &job->environment, build->toolchain));
    build->stated = evidence->inspection.metadata;
    note_lifted_pins(s, artifact, built->name);
    WF_EACH (problem, evidence->inspection.verdict.problems)
        problem->message =
            wf_format(s, "the wheel that was compiled does not fit: %s", problem->message);
    evidence->was_compiled = !build->result.was_cached;
    if (build->result.was_cached)
        WF_EACH (rule, wf_rules_named(s, &evidence->inspection.build.repairs))
            wf_note(s, "That wheel has a repair for %s", rule->text);
    /* An editable's build may have written sources into its folder, so that is stamped again. */
    if (artifact->file->editable)
        note_origin(s, artifact, job, choice->package);
    if (artifact->file->is_from_metadata)
        remember_incomplete(s, job, choice);
    wf_share_wheel(s, artifact, job, choice);
    return WHEELFIT_OK;
}

static void announce(wf_scope *s, const wf_choice *choice, const wf_job *job, bool uses_toolkit)
{
    const wf_package *package = choice->package;
    const wf_recipe *recipe = wf_catalog_recipe(job->catalog, package->name);
    WF_EACH (hint, choice->hints)
        wf_note(s, "%s: %s", package->name, *hint);
    bool is_recorded = package->repeat && package->repeat->gpus.count;
    if (package->criteria.gpus.count && uses_toolkit)
        wf_note(s, "The target is %s, from %s", wf_gpus_text(s, &package->criteria.gpus),
                is_recorded ? "its last build" : job->host.gpu_source);
    if (recipe && recipe->variants.count > 1 && choice->variant)
        wf_note(s, "Using the %s variant", choice->variant->name);
}

/* `status` is that of a step of the build, which has left its files behind even if it failed. */
static int update_guard(wf_scope *s, int status, const wf_artifact *artifact, const wf_job *job)
{
    if (!artifact->file->editable || !job->is_claimed)
        return status;
    const wf_error *cause = wf_error_save(s);
    int updated = wf_guard_update(s, wf_job_destination(job));
    return status == WHEELFIT_OK ? updated : wf_fail_with(s, status, cause);
}

static int start_builder(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                         const wf_choice *choice, const wf_toolchain *toolchain,
                         const wf_strings *kernels)
{
    wf_compilation *build = artifact->build;
    reviewer *context = WF_MAKE(s, reviewer, job, &choice->package->criteria, artifact->file);
    wf_build_request request = wf_build_request_for(s, artifact, job, choice);
    request.toolchain = build->toolchain = toolchain;
    request.limits = toolchain ? wf_job_limits(s, job, toolchain) : (wf_limits){0};
    request.estimate = wf_compile_estimate(s, job, choice);
    request.offered = wf_variant_parts(s, choice->variant);
    if (!wf_recipe_has_parts(choice->package->criteria.recipe) && !artifact->file->is_plain)
        request.offered = *kernels;
    build->tool_pins = (wf_tool_pins){s, .ignored = choice->package->criteria.ignored_pins};
    request.tool_pins = &build->tool_pins;
    request.review = review;
    request.context = context;
    if (artifact->file->editable && job->is_claimed)
        WF_TRY(
            wf_guard_start(s, &request.guard, wf_job_destination(job), artifact->file->editable));
    build->builder = wf_builder_new(s, &build->result, &request);
    return WHEELFIT_OK;
}

static int refuse_on_windows(wf_scope *s, const wf_candidate *file)
{
    wf_set_error(s, "%s must be built, and wheelfit builds only on Linux or WSL", file->filename);
    return wf_hint(s, WHEELFIT_USAGE, "install it with pip, and then run: wheelfit check");
}

static int configure(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                     const wf_question *question)
{
    if (WF_ON_WINDOWS)
        return refuse_on_windows(s, artifact->file);
    wf_compilation *build = artifact->build;
    const wf_choice *choice = question->choice;
    wf_evidence *evidence = &artifact->evidence;
    const wf_compilers *compilers =
        choice->compilers ? choice->compilers : &(wf_compilers){.supply = &(wf_toolkit_supply){0}};
    if (choice->shared) {
        wf_note(s, "Using the wheel of %s from the shared cache", choice->package->name);
        build->result = (wf_build_result){
            .wheel = choice->shared->path, .reads = choice->shared->reads, .was_cached = true};
        return conclude(s, artifact, job, choice, WHEELFIT_OK);
    }
    wf_unpacked_source *unpacked;
    WF_TRY(wf_unpack_source(&unpacked, job, artifact->file));
    wf_toolchain *toolchain =
        artifact->file->is_plain && !unpacked->project.compiles ? NULL : WF_NEW(s, wf_toolchain);
    wf_code cause;
    announce(s, choice, job, compilers->toolkits.count || compilers->supply->version);
    int status = !toolchain ? WHEELFIT_OK
                            : wf_toolchain_obtain(s, toolchain, &cause, compilers->supply, job,
                                                  &compilers->toolkits, choice->variant,
                                                  &choice->package->criteria.gpus);
    if (status != WHEELFIT_OK)
        return status == WHEELFIT_MISFIT ? misfit(s, artifact, choice, cause) : status;
    WF_TRY(start_builder(s, artifact, job, choice, toolchain, &unpacked->kernels));
    evidence->next = WF_ASK_COMPILE;
    WF_TRY(wf_build_recall(s, build->builder));
    if (build->result.wheel)
        return conclude(s, artifact, job, choice, WHEELFIT_OK);
    if (toolchain && toolchain->toolkit && wf_is_on_login_node(s, job)) {
        wf_set_error(s, "must be compiled, and this is a login node");
        wf_add_hint(s, "%s", wf_sbatch_hint(s, job));
        return misfit(s, artifact, choice, WF_CODE_LOGIN_NODE);
    }

    /* It costs one more run of setup.py, so it is asked only if the answer can change the plan. */
    bool reads_metadata =
        (!evidence->inspection.metadata && !question->request->no_deps) ||
        (!choice->release && (question->planned.count > 1 || question->request->lines.count ||
                              question->request->constraints.count));
    status = update_guard(s, wf_build_configure(s, build->builder, reads_metadata), artifact, job);
    const char *metadata = build->result.metadata, *name = wf_metadata_get(s, metadata, "Name");
    if (status != WHEELFIT_OK || !name)
        return conclude(s, artifact, job, choice, status);
    unpacked->project.metadata = metadata;
    build->stated =
        wf_metadata_unpinned(s, NULL, metadata, &choice->package->criteria.ignored_pins);
    WF_TRY(declare(s, evidence, job, build->stated));
    return identify(s, artifact, job, choice, wf_name_normalize(s, name),
                    wf_version_parse(s, wf_metadata_get(s, metadata, "Version")));
}

static int compile(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                   const wf_question *question)
{
    int status = update_guard(s, wf_build_compile(s, artifact->build->builder), artifact, job);
    WF_TRY(conclude(s, artifact, job, question->choice, status));
    if (artifact->evidence.was_compiled)
        wf_remember_duration(s, job, question);
    return WHEELFIT_OK;
}

static bool includes(const wf_candidate *file)
{
    return !file->file.is_wheel;
}

const wf_artifact_kind wf_source_code_kind = {NULL,     includes,  describe,
                                              download, configure, compile};
