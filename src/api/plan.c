/* `plan`, `install` and `lock`, and a plan as JSON. */

#include "api/context.h"
#include "artifact/artifact.h"
#include "artifact/compilers.h"
#include "artifact/source.h"
#include "base/file.h"
#include "base/units.h"
#include "driver/install.h"
#include "driver/planning.h"
#include "fit/kernels.h"
#include "lock/lock.h"
#include "net/git.h"
#include "net/url.h"
#include "repair/rules.h"
#include "request/request.h"

static void write_targets(wf_json object, const wf_choice *choice, const wf_inspection *inspection)
{
    const wf_variant *variant = choice->variant;
    bool serves_no_gpu = variant && !variant->compiles && variant->stack == WF_STACK_CPU;
    bool is_as_ordered =
        choice->action == WF_BUILD && !serves_no_gpu && !inspection->lacks_gpu_code;
    wf_targets targets = is_as_ordered ? wf_gpus_code(object.scope, &choice->package->criteria.gpus)
                                       : wf_needs_targets(object.scope, &inspection->needs);
    wf_strings names = wf_targets_names(object.scope, &targets);
    if (choice->action == WF_BUILD || inspection->needs.gpu_code_known ||
        inspection->compiles_at_first_use)
        wf_json_add_texts(object, "targets", &names);
}

static void write_toolkit(wf_json object, const wf_toolkit_supply *supply)
{
    wf_json_add_text(object, "version", supply->version->text);
    wf_json_add_text(object, "from", supply->wheels.count ? "wheels" : "conda");
    if (supply->size)
        wf_json_add_count(object, "size", supply->size);
}

static void write_outcome(wf_json object, const wf_artifact *artifact)
{
    if (artifact->is_installed)
        wf_json_add_bool(object, "installed", true);
    wf_json_add_known(object, "import", wf_smoke_outcome_name(artifact->import.outcome));
    wf_json_add_known(object, "smoke_test", wf_smoke_outcome_name(artifact->smoke.outcome));
    if (artifact->evidence.was_compiled)
        wf_build_summary_write(wf_json_add_object(object, "compile"),
                               &artifact->build->result.summary);
}

/* Files count under the problem that no other change would get round. */
static wf_code cause_of(const wf_rejection *rejection)
{
    static const wf_code gravest[] = {WF_CODE_PLATFORM, WF_CODE_PYTHON, WF_CODE_CUDA};
    for (size_t i = 0; i < WF_COUNT(gravest); i++)
        if (wf_findings_have(&rejection->problems, gravest[i]))
            return gravest[i];
    return rejection->problems.items[0].code;
}

typedef struct {
    const wf_rejection *nearest;
    size_t count;
} miss;

static int by_nearness(const void *left, const void *right)
{
    const wf_rejection *a = ((const miss *)left)->nearest, *b = ((const miss *)right)->nearest;
    if (!a || !b)
        return WF_ORDER(!a, !b);
    int order = WF_ORDER(wf_rejection_distance(a), wf_rejection_distance(b));
    return order ? order : WF_ORDER(a, b);
}

static void write_misses(wf_json object, const wf_choice *choice)
{
    miss misses[WF_CODES] = {0};
    WF_EACH (rejection, choice->rejected) {
        miss *group = &misses[cause_of(rejection)];
        if (!group->count++ ||
            wf_rejection_distance(rejection) < wf_rejection_distance(group->nearest))
            group->nearest = rejection;
    }
    qsort(misses, WF_CODES, sizeof *misses, by_nearness);
    wf_json groups = wf_json_add_array(object, "misses");
    for (const miss *group = misses; group < misses + WF_CODES && group->count; group++) {
        wf_json item = wf_json_add_object(groups, NULL);
        wf_json_add_text(item, "code", wf_code_name(cause_of(group->nearest)));
        wf_json_add_count(item, "count", group->count);
        wf_json_add_text(item, "file", group->nearest->file->filename);
        wf_json_add_text(item, "url", group->nearest->file->url);
        wf_findings_write(item, "problems", &group->nearest->problems);
    }
}

/* There may be a hundred thousand files, so those with the same problems share one list of them. */
static void write_rejected(wf_json object, const wf_choice *choice)
{
    WF_SCOPE(scratch, object.scope);
    wf_table written = {0};
    wf_json all = wf_json_add_array(object, "rejected");
    WF_EACH (rejection, choice->rejected) {
        wf_json item = wf_json_add_object(all, NULL);
        cJSON **problems = wf_table_at(scratch, &(bool){false}, &written,
                                       WF_BYTES_OF(rejection->problems.items), sizeof(cJSON *));
        wf_json_add_text(item, "url", rejection->file->url);
        if (*problems) {
            bool is_added = cJSON_AddItemReferenceToObject(item.node, "problems", *problems);
            wf_require(scratch, is_added ? item.node : NULL);
            continue;
        }
        wf_findings_write(item, "problems", &rejection->problems);
        *problems = cJSON_GetObjectItemCaseSensitive(item.node, "problems");
    }
}

static void write_estimate(wf_json object, const wf_choice *choice, const wf_job *job)
{
    uint64_t seconds =
        choice->action == WF_BUILD ? wf_compile_estimate(object.scope, job, choice) : 0;
    if (!seconds)
        return;
    wf_json estimate = wf_json_add_object(object, "estimate");
    wf_json_add_count(estimate, "seconds", seconds);
    wf_json_add_text(estimate, "text", wf_rough_duration_text(object.scope, seconds));
}

/* Until a source has been built, a scan tells what it seems to need. */
static wf_old_uses foresee_repairs(wf_scope *s, const wf_artifact *artifact, const wf_job *job)
{
    const char *project;
    if (!artifact->build->source.path || artifact->file->is_plain ||
        wf_source_open(s, &project, &artifact->build->source, &job->store) != WHEELFIT_OK)
        return (wf_old_uses){0};
    return wf_scan_source(s, project, &job->host);
}

static void write_repairs(wf_json object, const wf_choice *choice, const wf_artifact *artifact,
                          const wf_job *job, bool foresees)
{
    WF_SCOPE(scratch, object.scope);
    wf_old_uses all = {0};
    WF_EACH (rule, wf_rules_named(scratch, &artifact->evidence.inspection.build.repairs))
        WF_PUSH(scratch, &all, (wf_old_use){*rule, NULL});
    if (foresees && choice->action == WF_BUILD && !artifact->build->result.wheel)
        all = foresee_repairs(scratch, artifact, job);
    wf_json list = all.count ? wf_json_add_array(object, "repairs") : object;
    WF_EACH (each, all) {
        wf_json item = wf_json_add_object(list, NULL);
        wf_json_add_text(item, "name", each->rule.name);
        wf_json_add_text(item, "text", each->rule.text);
        wf_json_add_known(item, "place", each->place);
        wf_json_add_bool(item, "mended",
                         !each->place ||
                             (each->rule.mends != WF_MENDS_NOTHING && !job->options.no_repair));
    }
}

static void write_choice(wf_json object, const wf_choice *choice, const wf_planner *planner)
{
    const wf_job *job = planner->job;
    static const char *const actions[] = {"refuse", "keep", "wheel", "build"};
    const wf_candidate *file = choice->action >= WF_WHEEL ? choice->file : NULL;
    const wf_artifact *artifact = choice->evidence ? wf_artifact_of(choice) : &(wf_artifact){0};
    const wf_inspection *inspection = &artifact->evidence.inspection;
    wf_json_add_text(object, "name", choice->package->name);
    wf_json_add_text(object, "version", wf_version_text(choice->version));
    wf_json_add_text(object, "action", actions[choice->action]);
    if (choice->action == WF_WHEEL)
        wf_json_add_bool(object, "confirmed", artifact->evidence.is_gated);
    wf_json_add_text(object, "url", file ? file->url : NULL);
    wf_json_add_text(object, "sha256", file ? file->sha256 : NULL);
    if (choice->direct && choice->direct->is_plain)
        wf_json_add_bool(object, "extension", false);
    else
        write_targets(object, choice, inspection);
    if (choice->direct && choice->direct->editable)
        wf_json_add_bool(object, "editable", true);
    if (choice->shared)
        wf_json_add_bool(object, "shared", true);
    wf_json_add_known(object, "variant", choice->variant ? choice->variant->name : NULL);
    wf_strings without = wf_sizes_in_order(
        object.scope, choice->action == WF_BUILD ? &choice->without : &inspection->build.without);
    wf_json_add_texts(object, "without", &without);
    wf_verdict_write(object, &choice->verdict);
    wf_json_add_texts(object, "hints", &choice->hints);
    if (choice->compilers && choice->compilers->supply->version)
        write_toolkit(wf_json_add_object(object, "toolkit"), choice->compilers->supply);
    write_estimate(object, choice, job);
    write_repairs(object, choice, artifact, job, !wf_downloads(planner->request));
    write_outcome(object, artifact);

    write_misses(object, choice);
    if (!job->options.brief)
        write_rejected(object, choice);
}

void wf_plan_write(wf_json document, const wf_planner *planner)
{
    wf_json_add_text(document, "gpu_source", planner->job->host.gpu_source);
    if (planner->job->options.dry_run)
        wf_json_add_bool(document, "dry_run", true);
    if (planner->torch && planner->torch->file) {
        wf_json torch = wf_json_add_object(document, "torch");
        const wf_stack *stack = &planner->torch->torch.stack;
        wf_json_add_text(torch, "version", planner->torch->torch.version->text);
        wf_json_add_known(torch, "cuda",
                          stack->kind == WF_STACK_CUDA ? wf_version_text(stack->version) : NULL);
        wf_json_add_text(torch, "reason", planner->torch->reason);
    }
    /* Looking for repairs passes over files that it cannot read, which must not replace the error
     * that the plan has ended with. */
    const wf_error *error = wf_error_save(document.scope);
    wf_json packages = wf_json_add_array(document, "packages");
    WF_EACH (choice, planner->reported)
        write_choice(wf_json_add_object(packages, NULL), *choice, planner);
    wf_fail_with(document.scope, WHEELFIT_OK, error);
}

static int plan(wf_scope *s, const wf_call *call)
{
    wf_draft draft;
    wf_goal goal = {.left_open = WF_WITHOUT_DOWNLOADS};
    /* A profile has no pip to ask, and its files may be out of this machine's reach. */
    if (call->options->host)
        goal.left_open |= WF_TOPIC(WF_ASK_DRY_RUN);
    WF_TRY(wf_open_request(s, &draft, call, (wf_probe_settings){.profile_is_whole = true}, goal));
    wf_planner planner = {draft.job, .request = draft.request};
    int status = wf_foresee_install(s, &planner, &draft);
    const wf_dry_run *dry_run = planner.plan.dry_run;
    wf_plan_write(call->document, &planner);
    if (dry_run && dry_run->failure) {
        wf_warn(s, "the plan lacks what pip or uv would add: %s",
                wf_error_format(wf_alloc(s, WF_ERROR_TEXT_SIZE), planner.dry_run_error));
    } else if (status == WHEELFIT_OK && !draft.request->only_lists) {
        wf_strings added = wf_dry_run_additions(s, dry_run ? dry_run : &(wf_dry_run){0});
        wf_json_add_texts(call->document, "dependencies", &added);
    }
    return status;
}

static int install(wf_scope *s, const wf_call *call)
{
    wf_draft draft;
    wf_strings added = {0};
    if (call->options->dry_run)
        return plan(s, call);
    WF_TRY(wf_open_request(s, &draft, call,
                           (wf_probe_settings){.may_recall_python = true, .sees_to_journal = true},
                           (wf_goal){.commits = true}));
    wf_planner planner = {draft.job, .request = draft.request};
    int status = wf_install(s, &added, &planner, &draft);
    wf_plan_write(call->document, &planner);
    wf_json_add_texts(call->document, "dependencies", &added);
    return status;
}

int wheelfit_plan(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "plan", plan, requirements);
}

int wheelfit_install(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "install", install, requirements);
}

static const struct {
    const char *name;
    wf_lock_writer *write;
} formats[] = {{"wheelfit", wf_lock_text},
               {"requirements", wf_lock_requirements_text},
               {"pylock", wf_lock_pylock_text},
               {"uv", wf_lock_uv_text}};

static int find_writer(wf_scope *s, wf_lock_writer **write, const char *format)
{
    for (size_t i = 0; i < WF_COUNT(formats); i++)
        if (!format || wf_equal(format, formats[i].name)) {
            *write = formats[i].write;
            return WHEELFIT_OK;
        }
    return wf_fail(s, WHEELFIT_USAGE,
                   "--format: expected wheelfit, requirements, pylock or uv, not `%s`", format);
}

/* Gives the choice a file with its hash or commit, which the lock and the document both show. */
static int pin(wf_scope *s, wf_choice *choice, wf_lock_writer *write)
{
    wf_candidate *file = WF_CLONE(s, wf_candidate, choice->file);
    const wf_compilation *build = wf_artifact_of(choice)->build;
    const wf_source *source = build ? &build->source : NULL;
    choice->file = file;
    if (file->is_conda && write != wf_lock_text) {
        wf_set_error(s, "%s is a conda package, which pip and uv cannot install", file->filename);
        return wf_hint(s, WHEELFIT_MISFIT,
                       "make a wheel of it with `wheelfit fetch %s -o DIR`, then lock with --index "
                       "DIR/index.json",
                       choice->package->name);
    }
    if (!source) {
        file->sha256 = choice->evidence->sha256;
    } else if (write != wf_lock_text) {
        wf_set_error(
            s, "%s has no wheel that fits, and pip or uv would compile it with no memory limit",
            choice->package->name);
        return wf_hint(
            s, WHEELFIT_MISFIT,
            "compile it with `wheelfit build %s -o DIR`, then lock with --index DIR/index.json",
            choice->package->name);
    } else if (source->kind == WF_FOLDER) {
        return wf_fail(s, WHEELFIT_USAGE, "%s is a folder, which a lock cannot pin",
                       file->filename);
    } else if (source->kind == WF_SDIST) {
        file->sha256 = source->identity;
    } else {
        file->url = wf_git_location_text(
            s, &(wf_git_location){source->url, source->commit, source->subdirectory});
    }
    const char *url = wf_url_without_tokens(s, file->url);
    if (!wf_equal(url, file->url))
        wf_warn(s,
                "the lock leaves out the query of %s, which may hold a token; if the server needs "
                "it, install with --mirror '%s=%s' and ?QUERY at its end",
                url, wf_url_origin(s, url), wf_url_origin(s, url));
    file->url = url;
    return WHEELFIT_OK;
}

static int save_lock(wf_scope *s, wf_planner *planner, wf_draft *draft, wf_lock_writer *write,
                     const char *path)
{
    wf_lock lock = {.host = planner->job->host};
    WF_TRY(wf_discover_reachable(s, planner, draft));
    WF_TRY(wf_make_plan(s, planner, draft));
    WF_EACH (item, planner->plan.choices) {
        wf_choice *choice = wf_choices_renew(s, &planner->reported, (*item)->package->name);
        WF_TRY(pin(s, choice, write));
        WF_PUSH(s, &lock.packages,
                (wf_locked){
                    .requirement = {choice->package->name, choice->requirement.extras,
                                    .url = choice->file->url},
                    .version = choice->version,
                    .sha256 = choice->file->sha256,
                    .filename = choice->file->filename,
                    .subdirectory = choice->file->subdirectory,
                    .is_requested = choice->package->is_requested,
                    .is_source = choice->action == WF_BUILD,
                    .needs = choice->evidence->inspection.needs,
                    .variant = choice->variant ? choice->variant->name : NULL,
                    .without = choice->without,
                });
    }
    return wf_file_write_text(s, path, write(s, &lock, path));
}

/* wheelfit's own lock is JSON, which nothing would read under a name meant for pip or uv. */
static int check_lock_name(wf_scope *s, const char *path, const char *format)
{
    const char *name = wf_path_name(path), *meant = NULL;
    if (wf_equal(name, "pyproject.toml")) {
        wf_set_error(s, "that would replace pyproject.toml");
        return wf_hint(s, WHEELFIT_USAGE,
                       "write another file, and add its table to pyproject.toml");
    }
    if (wf_ends_with(name, ".toml"))
        meant = wf_starts_with(name, "pylock.") ? "pylock" : "uv";
    else if (wf_ends_with(name, ".txt"))
        meant = "requirements";
    if (format || !meant)
        return WHEELFIT_OK;
    wf_set_error(s, "%s would get wheelfit's own lock, which is JSON", path);
    return wf_hint(s, WHEELFIT_USAGE, "pass --format %s, or --format wheelfit if you mean that",
                   meant);
}

static int lock(wf_scope *s, const wf_call *call)
{
    const char *path = call->options->output;
    wf_lock_writer *write;
    wf_draft draft;
    WF_TRY(find_writer(s, &write, call->options->format));
    if (!path)
        return wf_fail(s, WHEELFIT_USAGE, "name the lock to write with -o FILE");
    WF_TRY(check_lock_name(s, path, call->options->format));
    WF_TRY(wf_open_request(s, &draft, call, (wf_probe_settings){.profile_is_whole = true},
                           (wf_goal){WF_OTHERS_IGNORED, .left_open = WF_TOPIC(WF_ASK_CONFIGURE)}));
    draft.request->only_pins = true;
    wf_planner planner = {draft.job, .request = draft.request};
    int status = save_lock(s, &planner, &draft, write, path);
    wf_plan_write(call->document, &planner);
    if (status == WHEELFIT_OK)
        wf_json_add_text(call->document, "lock", path);
    return status;
}

int wheelfit_lock(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "lock", lock, requirements);
}
