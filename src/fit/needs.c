#include "fit/needs.h"

/* "CUDA 12" adds nothing to "CUDA 12.8". */
static bool says_more(const wf_stack *better, const wf_stack *known)
{
    if (better->kind != known->kind)
        return better->kind != WF_STACK_UNKNOWN;
    if (!better->version || !known->version)
        return better->version;
    return !wf_version_shares(better->version, known->version, better->version->release.count);
}

#define OVERRULE(field) (needs->field = better->field ? better->field : needs->field)

void wf_needs_overlay(wf_needs *needs, const wf_needs *better)
{
    OVERRULE(tags);
    OVERRULE(python);
    OVERRULE(glibc);
    OVERRULE(torch);
    OVERRULE(built_for_torch);
    OVERRULE(ngc);
    OVERRULE(tegra);
    OVERRULE(cxx11_abi);
    if (better->arch) {
        needs->arch = better->arch;
        needs->glibcxx = better->glibcxx;
        needs->cxxabi = better->cxxabi;
    }
    if (says_more(&better->stack, &needs->stack))
        needs->stack = better->stack;
    if (better->gpu_code_known) {
        needs->gpu_code_known = true;
        needs->gpu_code = better->gpu_code;
    }
}

static bool are_alike(const wf_targets *a, const wf_targets *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (!wf_equal(a->items[i].name, b->items[i].name) ||
            !wf_equal(wf_version_text(a->items[i].driver), wf_version_text(b->items[i].driver)))
            return false;
    return a->count == b->count;
}

void wf_needs_add_code(wf_scope *s, wf_needs *needs, const wf_gpu_code *code)
{
    wf_gpu_code *same =
        WF_FIRST(known, needs->gpu_code, are_alike(&known->targets, &code->targets));
    if (same)
        same->units += code->units;
    else if (code->targets.count)
        WF_PUSH(s, &needs->gpu_code, *code);
}

wf_targets wf_needs_targets(wf_scope *s, const wf_needs *needs)
{
    wf_targets all = {0};
    WF_EACH (code, needs->gpu_code)
        WF_EACH (target, code->targets)
            wf_targets_add(s, &all, *target);
    return all;
}

static int read_targets(wf_scope *s, wf_needs *needs, const cJSON *object)
{
    wf_strings names = {0};
    WF_TRY(wf_json_read_texts(s, &names, object, "targets"));
    needs->gpu_code_known = wf_json_get(object, "targets");
    wf_gpu_code code = {.units = 1};
    WF_EACH (name, names) {
        wf_target target;
        WF_TRY(wf_read_target(s, &target, *name));
        if (target.kind == WF_PTX && needs->stack.kind == WF_STACK_CUDA)
            target.driver = needs->stack.version;
        wf_targets_add(s, &code.targets, target);
    }
    wf_needs_add_code(s, needs, &code);
    return WHEELFIT_OK;
}

int wf_needs_read(wf_scope *s, wf_needs *needs, const cJSON *object)
{
    *needs = (wf_needs){0};
    WF_TRY(wf_read_specifier(s, &needs->python, object, "python"));
    WF_TRY(wf_read_version(s, &needs->glibc, object, "glibc"));
    WF_TRY(wf_read_specifier(s, &needs->torch, object, "torch"));
    WF_TRY(wf_read_version(s, &needs->ngc, object, "ngc"));
    WF_TRY(wf_read_maybe(s, &needs->tegra, object, "tegra"));
    WF_TRY(wf_read_stack(s, &needs->stack, object));
    WF_TRY(wf_read_maybe(s, &needs->cxx11_abi, object, "cxx11_abi"));
    return read_targets(s, needs, object);
}

void wf_needs_write(wf_json object, const wf_needs *needs)
{
    wf_json_add_known(object, "python", needs->python ? needs->python->text : NULL);
    wf_json_add_known(object, "arch", needs->arch);
    wf_json_add_known(object, "glibc", wf_version_text(needs->glibc));
    wf_json_add_known(object, "glibcxx", wf_version_text(needs->glibcxx));
    wf_json_add_known(object, "cxxabi", wf_version_text(needs->cxxabi));
    wf_json_add_known(object, "torch", needs->torch ? needs->torch->text : NULL);
    wf_json_add_known(object, "ngc", wf_version_text(needs->ngc));
    wf_write_maybe(object, "tegra", needs->tegra);
    wf_write_stack(object, &needs->stack);
    wf_write_maybe(object, "cxx11_abi", needs->cxx11_abi);
    if (needs->gpu_code_known) {
        wf_targets targets = wf_needs_targets(object.scope, needs);
        wf_strings names = wf_targets_names(object.scope, &targets);
        wf_json_add_texts(object, "targets", &names);
    }
}

int wf_read_version(wf_scope *s, const wf_version **version, const cJSON *object, const char *key)
{
    const char *text = NULL;
    WF_TRY(wf_json_read_text(s, &text, object, key));
    if (text && !(*version = wf_version_parse(s, text)))
        return wf_fail(s, WHEELFIT_USAGE, "\"%s\" must be a version such as \"2.8\", not \"%s\"",
                       key, text);
    return WHEELFIT_OK;
}

int wf_read_specifier(wf_scope *s, const wf_specifier **specifier, const cJSON *object,
                      const char *key)
{
    const char *text = NULL;
    WF_TRY(wf_json_read_text(s, &text, object, key));
    if (text && !(*specifier = wf_specifier_parse(s, text)))
        return wf_fail(s, WHEELFIT_USAGE,
                       "\"%s\" must be a specifier such as \"==2.8.*\" or \">=2.8\", not \"%s\"",
                       key, text);
    return WHEELFIT_OK;
}

int wf_read_maybe(wf_scope *s, wf_maybe *value, const cJSON *object, const char *key)
{
    bool known = false;
    WF_TRY(wf_json_read_bool(s, &known, object, key));
    if (cJSON_IsBool(wf_json_get(object, key)))
        *value = wf_maybe_of(known);
    return WHEELFIT_OK;
}

int wf_read_target(wf_scope *s, wf_target *target, const char *text)
{
    if (!wf_target_parse(s, target, text))
        return wf_fail(s, WHEELFIT_USAGE,
                       "\"%s\" is not a target such as \"sm_90\", \"compute_90\" or \"gfx942\"",
                       text);
    return WHEELFIT_OK;
}

int wf_read_gpus(wf_scope *s, wf_targets *gpus, const cJSON *object, const char *key)
{
    wf_strings names = {0};
    WF_TRY(wf_json_read_texts(s, &names, object, key));
    WF_EACH (name, names)
        WF_TRY(wf_gpus_parse(s, gpus, *name));
    return WHEELFIT_OK;
}

int wf_read_stack(wf_scope *s, wf_stack *stack, const cJSON *object)
{
    const wf_version *cuda = NULL, *hip = NULL;
    WF_TRY(wf_read_version(s, &cuda, object, "cuda"));
    WF_TRY(wf_read_version(s, &hip, object, "hip"));
    if (cuda)
        *stack = (wf_stack){WF_STACK_CUDA, cuda};
    else if (hip)
        *stack = (wf_stack){WF_STACK_ROCM, hip};
    else if (cJSON_IsNull(wf_json_get(object, "cuda")))
        *stack = (wf_stack){WF_STACK_CPU, NULL};
    return WHEELFIT_OK;
}

void wf_write_stack(wf_json object, const wf_stack *stack)
{
    if (stack->kind != WF_STACK_CPU && !stack->version)
        return;
    const char *version = wf_version_text(stack->version);
    wf_json_add_text(object, "cuda", stack->kind == WF_STACK_CUDA ? version : NULL);
    wf_json_add_text(object, "hip", stack->kind == WF_STACK_ROCM ? version : NULL);
}

void wf_write_maybe(wf_json object, const char *key, wf_maybe value)
{
    if (value != WF_UNKNOWN)
        wf_json_add_bool(object, key, value == WF_YES);
}
