#include "plan/trim.h"

#include "fit/kernels.h"

static wf_strings kept_of(wf_scope *s, const wf_plan_request *request, const wf_strings *kernels)
{
    wf_strings keep = request->keep;
    if (request->model)
        wf_strings_extend(s, &keep, wf_model_kernels(s, request->model, kernels).items);
    return keep;
}

wf_strings wf_omitted_by_recipe(wf_scope *s, const wf_package *package,
                                const wf_plan_request *request)
{
    const wf_recipe *recipe = package->criteria.recipe;
    wf_strings variants = {0}, features = {0}, parts = {0}, without = package->without;
    if (recipe)
        wf_recipe_list_choices(s, &variants, &features, &parts, recipe);
    wf_strings keep = kept_of(s, request, &parts);
    if (request->model)
        WF_EACH (feature, wf_model_unused(s, request->model, &keep))
            if (wf_strings_have(&features, *feature))
                wf_strings_add_once(s, &without, *feature);
    without = wf_recipe_omitted(s, recipe, &without, &keep);
    return request->model ? wf_strings_distinct(s, without) : without;
}

bool wf_trims_by_name(const wf_package *package, const wf_plan_request *request)
{
    if (wf_recipe_has_parts(package->criteria.recipe))
        return false;
    /* A lock, or the record of a package that is made again, has the kernels in `without`. */
    return request->model || WF_ANY(name, request->keep, wf_is_kernel_name(*name)) ||
           WF_ANY(name, package->without, wf_is_kernel_name(*name));
}

wf_strings wf_omitted_by_name(wf_scope *s, const wf_package *package,
                              const wf_plan_request *request, const wf_strings *kernels)
{
    if (!kernels->count)
        return package->without;
    wf_strings keep = kept_of(s, request, kernels), names = wf_kernels_omitted(s, kernels, &keep);
    wf_strings_extend(s, &names, package->without.items);
    return wf_strings_distinct(s, names);
}

void wf_choose_features(wf_scope *s, wf_choice *choice, const wf_plan_request *request,
                        const wf_version *version, const wf_evidence *source)
{
    const wf_package *package = choice->package;
    choice->kernels = source ? source->kernels : (wf_strings){0};
    WF_EACH (name, wf_omitted_by_name(s, package, request, &choice->kernels)) {
        const wf_feature *feature = wf_variant_feature(choice->variant, *name);
        if (wf_strings_have(&choice->kernels, *name) ||
            (feature && (!version || wf_specifier_allows(feature->versions, version))))
            WF_PUSH(s, &choice->without, *name);
        else if (package->is_requested)
            wf_doubt(s, &choice->verdict, WF_CODE_TRIMMED,
                     "keeps %s, which this version or variant cannot leave out", *name);
    }
    if (!source || !package->is_requested)
        return;
    wf_strings absent =
        WF_FILTER(s, name, request->keep, !wf_strings_have(&choice->kernels, *name));
    if (!source->are_kernels_known)
        WF_PUSH(s, &choice->hints, "its source was not read, so its kernels are not known yet");
    else if (absent.count)
        wf_doubt(s, &choice->verdict, WF_CODE_TRIMMED, "has no units for --keep %s",
                 wf_join(s, &absent, ","));
}

static wf_strings kernels_of(wf_scope *s, const wf_choice *choice)
{
    return choice->kernels.count ? choice->kernels : wf_variant_parts(s, choice->variant);
}

const char *wf_model_choice_text(wf_scope *s, const wf_choice *choice)
{
    wf_strings kernels = kernels_of(s, choice), flags = {0};
    wf_strings kept = WF_FILTER(s, name, kernels, !wf_strings_have(&choice->without, *name));
    wf_strings features = WF_FILTER(s, name, choice->without, !wf_strings_have(&kernels, *name));
    if (kept.count < kernels.count)
        WF_PUSHF(s, &flags, "--keep %s", wf_join(s, &kept, ","));
    if (features.count)
        WF_PUSHF(s, &flags, "--without %s", wf_join(s, &features, ","));
    if (!flags.count)
        return "--for-model leaves nothing out of it";
    return wf_format(s, "for the model, it is compiled with %s", wf_join(s, &flags, " "));
}

int wf_check_kept(wf_scope *s, const wf_plan *plan, const wf_plan_request *request)
{
    wf_strings offered = {0}, compiled = {0};
    WF_EACH (item, plan->choices) {
        const wf_choice *choice = *item;
        WF_EACH (name, kernels_of(s, choice))
            wf_strings_add_once(s, &offered, *name);
        if (choice->action == WF_KEEP)
            WF_EACH (name, choice->evidence->inspection.build.kernels)
                wf_strings_add_once(s, &offered, *name);
        if (choice->action != WF_BUILD || choice->file->is_plain)
            continue;
        if (wf_trims_by_name(choice->package, request) && !choice->evidence->are_kernels_known)
            return WHEELFIT_OK;
        WF_PUSH(s, &compiled, choice->package->name);
    }
    const char *const *slip = WF_FIRST(name, request->unchecked, !wf_strings_have(&offered, *name));
    if (!slip || !compiled.count)
        return WHEELFIT_OK;
    if (offered.count)
        return wf_fail(s, WHEELFIT_USAGE, "--keep: no unit of %s is for `%s`; there are %s",
                       wf_join(s, &compiled, " or "), *slip, wf_join(s, &offered, ", "));
    wf_set_error(s, "--keep: no unit of %s is for `%s`, since none is named by its head size",
                 wf_join(s, &compiled, " or "), *slip);
    return wf_hint(s, WHEELFIT_USAGE,
                   "leave out --keep, which needs names such as fwd_hdim128_bf16.cu");
}
