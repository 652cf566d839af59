#include "builder/build.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/units.h"
#include "builder/hooks.h"
#include "builder/reads.h"
#include "builder/source.h"
#include "fit/judge.h"
#include "repair/python.h"
#include "store/store.h"
#include "throttle/omit.h"
#include "wheel/rewrite.h"
#include "wheel/wheel.h"

static const uint64_t USUAL_DISK = 256 * WF_MIB;

struct wf_builder {
    const wf_build_request *request;
    wf_build_result *result;
    const wf_host *host;
    wf_hooks hooks;
    const char *key, *claim;
    wf_strings extra_tools; /* added because a failure showed that they were missing */
    wf_scope *held;         /* keeps its folder locked after wf_build_together; or NULL */
    bool has_tried_together, needs_gpu_code;
    bool names_environment; /* its wheel has paths into this environment */
};

/* Returns the package's name for the newest of its targets that is not newer than the GPU. */
static const char *spelling_of(wf_scope *s, const wf_variant *variant, const wf_target *gpu)
{
    const wf_arch_value *best = NULL;
    WF_EACH (value, variant->arch_values) {
        bool is_better = value->target.sm <= wf_target_level(gpu) &&
                         (!best || value->target.sm > best->target.sm);
        if (gpu->kind == WF_GFX ? wf_equal(value->target.name, gpu->name) : is_better)
            best = value;
    }
    return best ? best->spelling : wf_target_dotted(s, gpu);
}

static void apply_recipe(wf_scope *s, wf_builder *b)
{
    const wf_variant *variant = b->request->variant;
    if (!variant)
        return;
    wf_strings_extend(s, &b->hooks.settings, variant->environment.items);
    wf_strings spellings = {0};
    WF_EACH (gpu, b->request->gpus)
        wf_strings_add_once(s, &spellings, spelling_of(s, variant, gpu));
    if (variant->arch_variable)
        WF_PUSHF(s, &b->hooks.settings, "%s=%s", variant->arch_variable,
                 wf_join(s, &spellings, ";"));
    WF_EACH (feature, variant->features) {
        bool is_left_out = wf_strings_have(&b->request->without, feature->name);
        if (is_left_out)
            wf_strings_extend(s, &b->hooks.defines, feature->defines.items);
        /* A kept feature's variables are cleared, or an inherited one could drop it unrecorded. */
        WF_EACH (setting, feature->environment)
            WF_PUSH(s, &b->hooks.settings,
                    is_left_out ? *setting : wf_copy_until(s, *setting, "="));
    }
}

static const char *record_text(wf_scope *s, const wf_builder *b, wf_strings repairs)
{
    const wf_torch *torch = &b->host->torch;
    const wf_build_request *request = b->request;
    wf_build_record record = {
        .needs = {.torch = torch->version ? wf_torch_series(s, torch->version) : NULL,
                  .stack = torch->stack,
                  .cxx11_abi = torch->cxx11_abi},
        .gpus = wf_gpus_spelled(s, &request->gpus),
        .without = request->without,
        .kernels = request->kernels,
        .repairs = repairs,
        .variant = request->variant ? request->variant->name : NULL,
        .gpu_units = b->hooks.gpu_units,
        .is_native = b->hooks.is_native,
    };
    wf_json document = wf_json_new_document(s);
    wf_build_record_write(document, &record);
    return wf_json_print(document);
}

static const char *wheel_key(wf_scope *s, const wf_builder *b, const char *compilers)
{
    const wf_torch *torch = &b->host->torch;
    const wf_source *source = b->request->source;
    const char *identity = source->identity;
    wf_strings fields = {0};
    /* pip unpacks an sdist into a new folder each time, and its build must still resume. */
    if (!identity)
        identity = wf_file_peek(s, wf_path_join(s, source->path, "PKG-INFO"));
    WF_ADD(s, &fields, identity ? identity : source->path, record_text(s, b, (wf_strings){0}),
           compilers, b->host->python.abi, b->host->arch, wf_join(s, &b->hooks.settings, "\n"),
           wf_join(s, &b->hooks.defines, "\n"));
    /* version.py names torch's commit. */
    if (torch->folder)
        WF_PUSH(s, &fields, wf_file_peek(s, wf_path_join(s, torch->folder, "version.py")));
    WF_ADD(s, &fields, wf_key(s, &b->request->settings), wf_key(s, &b->request->tools),
           wf_key(s, &b->request->pip->policy->build_constraints));
    WF_ADD(s, &fields,
           *source->subdirectory && source->kind != WF_GIT ? source->subdirectory : NULL);
    /* The repairs that a source needs show only as it is built, so the key covers every rule. */
    WF_PUSH(s, &fields, b->request->no_repair ? "" : wf_rules_digest(s));
    WF_ADD(s, &fields, b->request->no_shortcuts ? "no shortcuts" : NULL);
    return wf_key(s, &fields);
}

static int unpack(wf_scope *s, wf_builder *b)
{
    wf_hooks *hooks = &b->hooks;
    const char *temporary = wf_path_join(s, hooks->folder, "tmp");
    wf_remove(temporary);
    WF_TRY(wf_folder_make(s, temporary));
    hooks->project = b->request->source->path;
    if (b->request->is_editable)
        return WHEELFIT_OK;
    return wf_source_unpack(s, &hooks->project, b->request->source,
                            wf_path_join(s, hooks->folder, "source"));
}

/* The folder is held for one step only, so that two plans of several builds cannot deadlock. */
static int open_folder(wf_scope *step, wf_builder *b)
{
    const wf_variant *variant = b->request->variant;
    wf_hooks *hooks = &b->hooks;
    WF_TRY(wf_build_dir_open(step, &b->claim, hooks->folder,
                             WF_MAX(variant ? variant->disk : 0, USUAL_DISK)));
    WF_TRY(unpack(step, b));
    hooks->gpu_sources =
        b->request->toolchain ? wf_find_gpu_sources(step, hooks->project) : (wf_strings){0};
    b->needs_gpu_code = b->needs_gpu_code && hooks->gpu_sources.count;
    WF_TRY(wf_folder_make(step, wf_path_parent(step, hooks->log_path)));
    return wf_file_open(step, &hooks->log, hooks->log_path, WF_OPEN_LOG);
}

typedef int hook_step(wf_scope *s, wf_builder *b);

static int supply_tools(wf_scope *s, wf_builder *b)
{
    return wf_hooks_supply_tools(s, &b->hooks);
}

static int read_metadata(wf_scope *s, wf_builder *b)
{
    return wf_hooks_describe(s, &b->result->metadata, &b->hooks);
}

static int build_wheel(wf_scope *s, wf_builder *b)
{
    b->hooks.needs_gpu_code = b->needs_gpu_code;
    int status = wf_hooks_build(s, &b->result->wheel, &b->hooks);
    b->result->summary = b->hooks.summary;
    return status;
}

static bool add_wanted_repairs(wf_scope *s, wf_hooks *hooks)
{
    wf_rules wanted = hooks->wanted;
    WF_EACH (rule, wanted) {
        wf_note(s, "%s, so starting again", wf_rule_notice(s, rule));
        WF_PUSH(s, &hooks->repairs, *rule);
    }
    hooks->wanted = (wf_rules){0};
    return wanted.count;
}

/* A step that fails for lack of a repair or a build tool is given it, and starts again. */
static int run_with_tools(wf_scope *s, wf_builder *b, hook_step *step)
{
    const wf_failure *failure = &b->hooks.failure;
    for (;;) {
        b->hooks.failure = (wf_failure){0};
        int status = step(s, b);
        WF_TRY(wf_build_dir_check_claim(s, b->claim));
        if (add_wanted_repairs(s, &b->hooks)) {
            WF_TRY(unpack(s, b));
            continue;
        }
        const char *tool = failure->tool;
        if (failure->status == WHEELFIT_MISFIT)
            b->result->cause = WF_CODE_NO_SOURCE;
        if (!tool || wf_strings_have(&b->extra_tools, tool))
            return status;
        const wf_error *error = wf_error_save(s);
        wf_note(s, "%s: %s, so trying again with %s", b->request->name, failure->cause, tool);
        WF_PUSH(s, &b->extra_tools, tool);
        if (wf_build_tools_supply(s, &b->hooks.tools, WF_ONLY(wf_strings, tool)) != WHEELFIT_OK) {
            WF_TRY(wf_check_cancel(s));
            wf_warn(s, "%s", wf_error_message(s));
            return wf_fail_with(s, status, error);
        }
        WF_TRY(unpack(s, b));
    }
}

static int repair_and_record(wf_scope *s, const wf_builder *b, const char *wheel)
{
    const wf_hooks *hooks = &b->hooks;
    wf_wheel_changes changes = {.added_name = WF_BUILD_RECORD};
    wf_rules used = {0};
    wf_strings names = WF_TEXTS(s, rule, hooks->repairs, rule->name);
    if (wf_build_repairs(b->request))
        WF_TRY(wf_repair_python(s, &changes.files, &used, wheel,
                                b->request->is_editable ? hooks->project : NULL, b->host));
    WF_KEEP_IF(rule, used, !wf_strings_have(&names, rule->name));
    WF_EACH (rule, used) {
        wf_note(s, "%s", wf_rule_notice(s, rule));
        WF_PUSH(s, &names, rule->name);
    }
    wf_strings_extend(s, &names, wf_trace_repairs(s, hooks).items);
    changes.added_text = record_text(s, b, wf_strings_distinct(s, names));
    return wf_wheel_rewrite(s, wheel, wheel, &changes);
}

static int finish_and_review(wf_scope *s, wf_review *review, wf_builder *b)
{
    const char *wheel = b->result->wheel, *name = wf_path_name(wheel);
    if (b->request->toolchain)
        WF_TRY(wf_about(s, name, repair_and_record(s, b, wheel)));
    WF_TRY(wf_about(s, name, wf_relocate_wheel(s, &b->names_environment, wheel, &b->hooks)));
    return b->request->review(s, review, b->request->context, wheel);
}

/* Leaves `review` zeroed if the build was stopped before it made a wheel. */
static int make_wheel(wf_scope *s, wf_review *review, wf_builder *b)
{
    for (;;) {
        *review = (wf_review){0};
        WF_TRY(run_with_tools(s, b, build_wheel));
        if (b->result->wheel)
            WF_TRY(finish_and_review(s, review, b));
        b->hooks.wanted = wf_build_repairs_for_wheel(s, &b->hooks, review);
        if (!add_wanted_repairs(s, &b->hooks))
            return WHEELFIT_OK;
        WF_TRY(unpack(s, b));
    }
}

/* A setup.py that sees no GPU often omits its GPU code and succeeds, so that is retried. */
static int compile(wf_scope *s, wf_review *review, wf_builder *b)
{
    wf_hooks *hooks = &b->hooks;
    WF_TRY(make_wheel(s, review, b));
    if (!b->needs_gpu_code || review->has_gpu_code)
        return WHEELFIT_OK;

    wf_strings switches = wf_switches_for_gpu_code(s, hooks->project, &b->request->variables);
    const char *with = switches.count ? wf_format(s, " with %s", wf_join(s, &switches, " ")) : "";
    wf_note(s, "%s: its build leaves out its GPU code, so trying again%s", b->request->name, with);
    wf_strings_extend(s, &hooks->switches, switches.items);
    WF_TRY(unpack(s, b));
    WF_TRY(make_wheel(s, review, b));
    if (review->has_gpu_code || review->compiles_at_first_use)
        return WHEELFIT_OK;
    b->result->cause = WF_CODE_GPU;
    wf_set_error(s, "its build compiles none of its GPU sources, such as %s%s%s",
                 *hooks->gpu_sources.items, *with ? ", even" : "", with);
    return wf_hint(
        s, WHEELFIT_MISFIT,
        "set the variable that its build asks for, or pass --allow gpu to do without them");
}

static bool may_be_cached(const wf_build_request *request)
{
    return !request->is_editable && (request->source->identity || request->stamp);
}

/* Moves the wheel out of the build's folder, which is about to go, and caches it if it fits. */
static int keep(wf_scope *s, const wf_builder *b, bool fits)
{
    wf_build_result *result = b->result;
    wf_reads *reads = wf_trace_finish(s, &b->hooks);
    const char *made = result->wheel;
    if (reads && b->names_environment)
        reads->site = b->request->destination->prefix;
    result->reads = reads;
    WF_TRY(wf_store_draft(s, &result->wheel, b->request->store, wf_path_name(made)));
    WF_TRY(wf_file_move(s, result->wheel, made));
    if (!fits || !reads || !may_be_cached(b->request))
        return WHEELFIT_OK;
    return wf_built_keep(s, &(wf_built){result->wheel, reads, b->request->stamp}, b->key,
                         b->request->store);
}

static const char *build_folder(wf_scope *s, const wf_build_request *request, const char *name)
{
    if (request->build_dir)
        return wf_path_join(s, wf_path_absolute(s, request->build_dir), name);
    if (request->limits.cluster)
        return wf_store_path(s, request->store, "builds", name);
    return wf_store_plain_build_folder(s, request->store, name);
}

wf_builder *wf_builder_new(wf_scope *s, wf_build_result *result, const wf_build_request *given)
{
    const wf_build_request *request = WF_CLONE(s, wf_build_request, given);
    const wf_variant *variant = request->variant;
    wf_builder *b = WF_NEW(s, wf_builder);
    *result = (wf_build_result){.cause = WF_CODE_DEPENDENCY};
    *b = (wf_builder){
        .request = request,
        .result = result,
        .host = request->pip->environment->host,
        .hooks = {request, .tools = {request->pip, request->store, .pins = request->tool_pins}},
        .needs_gpu_code = request->toolchain && request->toolchain->toolkit &&
                          request->gpus.count && !(request->allowed & 1u << WF_CODE_GPU) &&
                          (!variant || variant->stack != WF_STACK_CPU)};
    apply_recipe(s, b);
    WF_ADD(s, &b->hooks.settings,
           wf_omissions_variable(s, request->name, variant, &request->kernels, &request->without));
    const wf_toolchain *toolchain = request->toolchain;
    b->key = wheel_key(s, b, toolchain ? toolchain->digest : "");
    const char *name = wf_format(s, "%s-%.12s", request->name, b->key);
    b->hooks.folder = build_folder(s, request, name);
    b->hooks.log_path = wf_store_log_path(s, request->store, name);
    if (request->limits.cluster)
        WF_PUSH(s, &request->limits.cluster->folders, b->hooks.folder);
    return b;
}

const char *wf_build_key(wf_scope *s, const wf_build_request *request)
{
    return wheel_key(s, wf_builder_new(s, &(wf_build_result){0}, request), "any");
}

int wf_build_recall(wf_scope *s, wf_builder *b)
{
    const wf_build_request *request = b->request;
    wf_build_context context = wf_build_context_of(request);
    if (!may_be_cached(request) || request->is_forced)
        return WHEELFIT_OK;
    WF_EACH (built, wf_built_find(s, b->key, request->stamp, &context)) {
        wf_review review;
        WF_TRY(request->review(s, &review, request->context, built->wheel));
        if (!review.fits || (b->needs_gpu_code && !review.has_gpu_code))
            continue;
        *b->result =
            (wf_build_result){.wheel = built->wheel, .reads = built->reads, .was_cached = true};
        wf_note(s, "Using the wheel of %s that was compiled earlier", request->name);
        break;
    }
    return WHEELFIT_OK;
}

int wf_build_configure(wf_scope *s, wf_builder *b, bool reads_metadata)
{
    WF_SCOPE(step, s);
    wf_hooks *hooks = &b->hooks;
    WF_TRY(open_folder(step, b));
    /* Another process may have built it while we waited for the folder. */
    WF_TRY(wf_build_recall(s, b));
    if (b->result->wheel)
        return WHEELFIT_OK;
    if (!wf_os_truncate(hooks->log))
        return wf_fail_errno(s, "cannot write %s", hooks->log_path);
    if (b->request->toolchain)
        hooks->switches = wf_switches_to_compile(s, hooks->project, &b->request->variables);
    WF_TRY(run_with_tools(s, b, supply_tools));
    return reads_metadata ? run_with_tools(s, b, read_metadata) : WHEELFIT_OK;
}

static void announce(wf_scope *s, const wf_builder *b)
{
    const wf_build_request *request = b->request;
    if (!request->toolchain) {
        wf_note(s, "Building %s", request->name);
        return;
    }
    const char *gpus = request->toolchain->toolkit ? wf_gpus_text(s, &request->gpus) : "";
    wf_note(s, "Compiling %s%s%s with %s; the log is %s", request->name, *gpus ? " for " : "", gpus,
            wf_toolchain_text(s, request->toolchain), b->hooks.log_path);
    if (request->estimate)
        wf_note(s, "That takes about %s here, with nothing cached",
                wf_rough_duration_text(s, request->estimate));
    wf_strings parts = request->offered;
    if (parts.count && !WF_ANY(part, parts, wf_strings_have(&request->without, *part)))
        wf_note(
            s,
            "A model needs few of its kernels. --for-model or --keep compiles only those, from: %s",
            wf_join(s, &parts, ", "));
}

int wf_build_compile(wf_scope *s, wf_builder *b)
{
    wf_scope *step __attribute__((cleanup(wf_scope_close_variable))) =
        b->held ? b->held : wf_scope_open(s);
    wf_review review;
    if (!b->held) {
        WF_TRY(open_folder(step, b));
        if (!b->result->wheel)
            WF_TRY(wf_build_recall(s, b));
        if (b->result->wheel)
            return WHEELFIT_OK;
        announce(s, b);
    }
    WF_TRY(compile(step, &review, b));
    return keep(s, b, review.fits);
}

static int by_folder(const void *a, const void *b)
{
    return strcmp((*(wf_builder *const *)a)->hooks.folder, (*(wf_builder *const *)b)->hooks.folder);
}

int wf_build_together(wf_scope *s, const wf_builder **failed, wf_builders builders)
{
    wf_hooks_list all = {0};
    *failed = NULL;
    WF_KEEP_IF(b, builders,
               (*b)->request->toolchain && !(*b)->request->limits.cluster &&
                   !(*b)->has_tried_together);
    if (builders.count < 2)
        return WHEELFIT_OK;
    /* Every process locks the folders in the same order, so that none can deadlock. */
    WF_SORT(builders, by_folder);
    WF_EACH (item, builders) {
        wf_builder *b = *item;
        b->has_tried_together = true;
        WF_TRY(open_folder(b->held = wf_scope_open(s), b));
        WF_TRY(wf_build_recall(s, b));
        b->hooks.needs_gpu_code = b->needs_gpu_code;
        if (!b->result->wheel) {
            announce(s, b);
            WF_PUSH(s, &all, &b->hooks);
        }
    }
    if (all.count)
        WF_TRY(wf_hooks_build_together(s, &all));
    WF_EACH (item, builders) {
        wf_builder *b = *item;
        if (b->hooks.has_built)
            continue;
        if (!b->result->wheel && (!*failed || b->hooks.is_to_blame))
            *failed = b;
        wf_scope_close(b->held);
        b->held = NULL;
    }
    return WHEELFIT_OK;
}
