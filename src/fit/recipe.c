#include "fit/recipe.h"

#include "fit/judge.h"
#include "os/system.h"

static bool suits_gpu(const wf_variant *variant, const wf_target *gpu)
{
    if (variant->stack == WF_STACK_CPU)
        return true;
    if ((gpu->kind == WF_GFX) != (variant->stack == WF_STACK_ROCM))
        return false;
    if (!variant->gpus.count)
        return !variant->oldest_gpu || gpu->sm >= variant->oldest_gpu->sm;
    return WF_ANY(listed, variant->gpus,
                  gpu->kind == WF_GFX ? wf_target_runs_on(listed, gpu, NULL)
                                      : wf_target_level(listed) == wf_target_level(gpu));
}

const wf_feature *wf_variant_feature(const wf_variant *variant, const char *name)
{
    return variant ? WF_FIRST(feature, variant->features, wf_equal(feature->name, name)) : NULL;
}

static bool suits_stack(const wf_variant *variant, wf_stack_kind stack)
{
    return variant->stack == stack || variant->stack == WF_STACK_CPU || stack == WF_STACK_UNKNOWN;
}

const wf_variant *wf_recipe_variant(const wf_recipe *recipe, const wf_version *version,
                                    wf_stack_kind stack, const wf_targets *gpus)
{
    if (!recipe)
        return NULL;
    return WF_FIRST(variant, recipe->variants,
                    suits_stack(variant, stack) &&
                        (!version || wf_specifier_allows(variant->versions, version)) &&
                        WF_ALL(gpu, *gpus, suits_gpu(variant, gpu)));
}

static const char *supported_gpus(wf_scope *s, const wf_recipe *recipe, wf_stack_kind stack)
{
    wf_strings all = {0};
    WF_EACH (variant, recipe->variants) {
        if (!suits_stack(variant, stack))
            continue;
        WF_EACH (gpu, variant->gpus)
            wf_strings_add_once(s, &all, gpu->name);
        if (variant->oldest_gpu)
            wf_strings_add_once(s, &all, wf_format(s, "%s or newer", variant->oldest_gpu->name));
    }
    if (all.count)
        return wf_join(s, &all, ", ");
    return stack == WF_STACK_ROCM ? "an AMD GPU" : "an NVIDIA GPU";
}

static wf_targets judge_gpus(wf_scope *s, wf_verdict *verdict, const wf_recipe *recipe,
                             const wf_host *host, const wf_variant *usual)
{
    wf_targets all = wf_host_targets(s, host), served = {0}, others = {0};
    WF_EACH (gpu, all) {
        bool supported =
            wf_recipe_variant(recipe, NULL, host->torch.stack.kind, WF_ONLY(wf_targets, *gpu));
        wf_targets_add(s, supported ? &served : &others, *gpu);
    }
    if (others.count && served.count)
        wf_doubt(s, verdict, WF_CODE_GPU, "ignoring %s: %s needs %s", wf_targets_text(s, &others),
                 recipe->name, supported_gpus(s, recipe, usual->stack));
    else if (others.count)
        wf_refuse(s, verdict, WF_CODE_GPU, "needs %s, the GPU is %s",
                  supported_gpus(s, recipe, usual->stack), wf_targets_text(s, &others));
    return served.count ? served : all;
}

wf_targets wf_judge_package(wf_scope *s, wf_verdict *verdict, const wf_recipe *recipe,
                            const wf_host *host)
{
    if (host->torch.installed == WF_NO) {
        wf_refuse(s, verdict, WF_CODE_NO_TORCH, "needs torch, and %s has none",
                  wf_either(host->python.executable, "this host"));
    } else if (recipe) {
        const wf_variant *usual =
            wf_recipe_variant(recipe, NULL, host->torch.stack.kind, &(wf_targets){0});
        wf_verdict stack = {0};
        wf_judge_stack(s, &stack,
                       &(wf_stack){.kind = (usual ? usual : recipe->variants.items)->stack}, host);
        wf_verdict_merge(s, verdict, &(wf_verdict){.problems = stack.problems});
        if (usual)
            return judge_gpus(s, verdict, recipe, host, usual);
    }
    return wf_host_targets(s, host);
}

bool wf_recipe_has_parts(const wf_recipe *recipe)
{
    return recipe &&
           WF_ANY(variant, recipe->variants, WF_ANY(feature, variant->features, feature->group));
}

wf_strings wf_variant_parts(wf_scope *s, const wf_variant *variant)
{
    wf_strings names = {0};
    if (variant)
        WF_EACH (feature, variant->features)
            if (feature->group)
                WF_PUSH(s, &names, feature->name);
    return names;
}

wf_strings wf_recipe_omitted(wf_scope *s, const wf_recipe *recipe, const wf_strings *without,
                             const wf_strings *keep)
{
    wf_strings names = WF_TEXTS(s, name, *without, *name);
    if (!recipe || !keep->count)
        return names;
    WF_EACH (variant, recipe->variants)
        WF_EACH (feature, variant->features)
            if (feature->group && !wf_strings_have(keep, feature->name) &&
                WF_ANY(kept, variant->features,
                       wf_equal(kept->group, feature->group) && wf_strings_have(keep, kept->name)))
                WF_PUSH(s, &names, feature->name);
    return wf_strings_distinct(s, names);
}

void wf_recipe_list_choices(wf_scope *s, wf_strings *variants, wf_strings *features,
                            wf_strings *parts, const wf_recipe *recipe)
{
    WF_EACH (variant, recipe->variants) {
        wf_strings_add_once(s, variants, variant->name);
        WF_EACH (feature, variant->features)
            wf_strings_add_once(s, feature->group ? parts : features, feature->name);
    }
}

void wf_recipe_widen(wf_scope *s, wf_needs *needs, const wf_recipe *recipe,
                     const wf_version *version)
{
    const wf_clause *pin = recipe ? wf_specifier_pin(needs->torch) : NULL;
    if (!pin || !pin->wildcard)
        return;
    WF_EACH (range, recipe->torch_ranges)
        if (wf_specifier_allows(range->versions, version) &&
            wf_specifier_allows(range->built_for, pin->version)) {
            needs->built_for_torch = needs->built_for_torch ? needs->built_for_torch : pin->version;
            needs->torch = range->torch;
            if (!range->torch)
                needs->torch = wf_specifier_parse(s, wf_format(s, ">=%s", pin->version->text));
            return;
        }
}

void wf_judge_known_bad(wf_scope *s, wf_verdict *verdict, const wf_recipe *recipe,
                        const wf_candidate *wheel, const wf_targets *gpus)
{
    if (!recipe)
        return;
    if (recipe->placeholders && wf_specifier_allows(recipe->placeholders, wheel->file.version))
        wf_refuse(s, verdict, WF_CODE_PLACEHOLDER, WF_IS_PLACEHOLDER);
    WF_EACH (bad, recipe->known_bad) {
        bool is_affected =
            !bad->gpus.count || WF_ANY(gpu, *gpus, wf_strings_have(&bad->gpus, gpu->name));
        if (is_affected && wf_specifier_allows(bad->versions, wheel->file.version) &&
            (!bad->url_pattern ||
             wf_wildcard_match(wf_lower(s, bad->url_pattern), wf_lower(s, wheel->url))))
            wf_refuse(s, verdict, WF_CODE_KNOWN_BAD, "is known to be bad: %s", bad->reason);
    }
}
