/* Reading recipes from JSON. */
#include "base/units.h"
#include "catalog/listing.h"
#include "net/url.h"

static int read_stack(wf_scope *s, wf_stack_kind *stack, const cJSON *object)
{
    static const char *const names[] = {
        [WF_STACK_CPU] = "any", [WF_STACK_CUDA] = "cuda", [WF_STACK_ROCM] = "rocm"};
    const char *name = names[*stack];
    WF_TRY(wf_json_read_text(s, &name, object, "stack"));
    if (WF_INDEX_OF(names, name) < 0)
        return wf_fail(s, WHEELFIT_USAGE, "\"stack\" must be \"cuda\", \"rocm\" or \"any\"");
    *stack = (wf_stack_kind)WF_INDEX_OF(names, name);
    return WHEELFIT_OK;
}

static int read_gpus(wf_scope *s, wf_variant *variant, const cJSON *object)
{
    wf_strings names = {0};
    WF_TRY(wf_json_read_texts(s, &names, object, "gpus"));
    if (wf_json_get(object, "gpus")) {
        variant->gpus = (wf_targets){0};
        variant->oldest_gpu = NULL;
    }
    WF_EACH (name, names) {
        wf_target *gpu = WF_NEW(s, wf_target);
        bool is_bound = wf_skip(name, ">=");
        WF_TRY(wf_read_target(s, gpu, *name));
        if (is_bound)
            variant->oldest_gpu = gpu;
        else
            wf_targets_add(s, &variant->gpus, *gpu);
    }
    return WHEELFIT_OK;
}

/* Adds to the variables inherited from the recipe; null clears one. */
static int read_environment(wf_scope *s, wf_strings *environment, const cJSON *build)
{
    const cJSON *variables;
    WF_TRY(wf_json_read_object(s, &variables, build, "env"));
    WF_JSON_EACH (variable, variables) {
        const char *value = NULL;
        WF_TRY(wf_json_read_text(s, &value, variables, variable->string));
        WF_PUSH(s, environment,
                value ? wf_format(s, "%s=%s", variable->string, value) : variable->string);
    }
    return WHEELFIT_OK;
}

static int read_arch(wf_scope *s, wf_variant *variant, const cJSON *build)
{
    const cJSON *values;
    WF_TRY(wf_json_read_text(s, &variant->arch_variable, build, "arch_variable"));
    WF_TRY(wf_json_read_object(s, &values, build, "arch_values"));
    if (values)
        variant->arch_values.count = 0;
    WF_JSON_EACH (item, values) {
        wf_arch_value value;
        WF_TRY(wf_read_target(s, &value.target, item->string));
        WF_TRY(wf_json_need_text(s, &value.spelling, values, item->string));
        WF_PUSH(s, &variant->arch_values, value);
    }
    return WHEELFIT_OK;
}

static int read_features(wf_scope *s, wf_variant *variant, const cJSON *build)
{
    const cJSON *features, *object;
    WF_TRY(wf_json_read_object(s, &features, build, "features"));
    if (features)
        variant->features.count = 0;
    WF_JSON_EACH (item, features) {
        wf_feature feature = {.name = item->string};
        WF_TRY(wf_json_read_object(s, &object, features, feature.name));
        WF_TRY(wf_read_specifier(s, &feature.versions, object, "versions"));
        WF_TRY(wf_json_read_texts(s, &feature.defines, object, "defines"));
        WF_TRY(read_environment(s, &feature.environment, object));
        WF_TRY(wf_json_read_count(s, &feature.percent_saved, object, "percent_saved"));
        WF_TRY(wf_json_read_text(s, &feature.group, object, "group"));
        if (feature.group) {
            WF_TRY(wf_json_need_text(s, &feature.units, object, "units"));
            WF_TRY(wf_json_need_text(s, &feature.symbols, object, "symbols"));
        }
        WF_PUSH(s, &variant->features, feature);
    }
    return WHEELFIT_OK;
}

static int read_size(wf_scope *s, uint64_t *size, const cJSON *object, const char *key)
{
    const char *text = NULL;
    WF_TRY(wf_json_read_text(s, &text, object, key));
    if (text && !wf_size_parse(size, text))
        return wf_fail(s, WHEELFIT_USAGE, "\"%s\" must be a size such as \"4G\"", key);
    return WHEELFIT_OK;
}

static int read_costs(wf_scope *s, wf_variant *variant, const cJSON *build)
{
    const cJSON *times, *counts;
    WF_TRY(wf_json_read_object(s, &counts, build, "unit_counts"));
    WF_TRY(wf_json_read_object(s, &times, build, "unit_seconds"));
    if (times)
        variant->unit_times.count = 0;
    WF_JSON_EACH (item, times) {
        wf_unit_time time = {.pattern = item->string};
        WF_TRY(wf_json_read_count(s, &time.seconds, times, time.pattern));
        WF_TRY(wf_json_read_count(s, &time.count, counts, time.pattern));
        WF_PUSH(s, &variant->unit_times, time);
    }
    WF_TRY(wf_read_specifier(s, &variant->counted_versions, build, "counted_versions"));
    WF_TRY(wf_json_read_bool(s, &variant->splits_whole, build, "split_compile"));
    WF_TRY(read_size(s, &variant->unit_memory, build, "unit_memory"));
    return read_size(s, &variant->disk, build, "disk");
}

static int read_build(wf_scope *s, wf_variant *variant, const cJSON *build)
{
    WF_TRY(wf_json_read_bool(s, &variant->compiles, build, "compiles"));
    WF_TRY(wf_read_specifier(s, &variant->toolkit, build, "toolkit"));
    WF_TRY(wf_json_read_texts(s, &variant->requires, build, "requires"));
    WF_TRY(read_environment(s, &variant->environment, build));
    WF_TRY(read_arch(s, variant, build));
    if (wf_json_first(wf_json_get(build, "solitary_gpus")))
        variant->solitary = (wf_targets){0};
    WF_TRY(wf_read_gpus(s, &variant->solitary, build, "solitary_gpus"));
    WF_TRY(wf_about(s, "features", read_features(s, variant, build)));
    return read_costs(s, variant, build);
}

/* Lays `object` over what the variant already has. */
static int read_variant(wf_scope *s, wf_variant *variant, const cJSON *object)
{
    const cJSON *build;
    wf_strings test = {0};
    WF_TRY(read_stack(s, &variant->stack, object));
    WF_TRY(wf_read_specifier(s, &variant->versions, object, "versions"));
    WF_TRY(read_gpus(s, variant, object));
    if (wf_json_get(object, "modules"))
        variant->modules = (wf_strings){0};
    WF_TRY(wf_json_read_texts(s, &variant->modules, object, "modules"));
    WF_TRY(wf_json_read_texts(s, &variant->optional, object, "optional"));
    WF_TRY(wf_json_read_texts(s, &variant->depends, object, "depends"));
    if (wf_json_get(object, "imports"))
        variant->imports = (wf_strings){0};
    WF_TRY(wf_json_read_texts(s, &variant->imports, object, "imports"));
    WF_TRY(wf_json_read_texts(s, &test, object, "smoke_test"));
    if (wf_json_get(object, "smoke_test"))
        variant->smoke_test = test.count ? wf_join(s, &test, "\n") : NULL;
    WF_TRY(wf_json_read_text(s, &variant->advice, object, "advice"));
    WF_TRY(wf_json_read_object(s, &build, object, "build"));
    return wf_about(s, "build", read_build(s, variant, build));
}

static int read_sources(wf_scope *s, wf_recipe *recipe, const cJSON *object)
{
    const cJSON *sources;
    WF_TRY(wf_json_read_text(s, &recipe->repository, object, "repository"));
    WF_TRY(wf_read_specifier(s, &recipe->sdists, object, "sdists"));
    WF_TRY(wf_json_read_object(s, &sources, object, "sources"));
    WF_JSON_EACH (item, sources) {
        wf_pinned_source source = {.version = wf_version_parse(s, item->string)};
        WF_TRY(wf_json_need_text(s, &source.url, sources, item->string));
        if (!source.version || !wf_starts_with(source.url, "git+"))
            return wf_fail(s, WHEELFIT_USAGE, "\"sources\" must map versions to git+URL@COMMIT");
        WF_PUSH(s, &recipe->sources, source);
    }
    return WHEELFIT_OK;
}

static int read_torch_ranges(wf_scope *s, wf_recipe *recipe, const cJSON *object)
{
    const cJSON *ranges;
    WF_TRY(wf_json_read_objects(s, &ranges, object, "torch_ranges"));
    WF_JSON_EACH (item, ranges) {
        wf_torch_range range = {0};
        bool is_stable = false;
        WF_TRY(wf_read_specifier(s, &range.versions, item, "versions"));
        WF_TRY(wf_read_specifier(s, &range.built_for, item, "built_for"));
        WF_TRY(wf_read_specifier(s, &range.torch, item, "tested"));
        WF_TRY(wf_json_read_bool(s, &is_stable, item, "stable_abi"));
        if (is_stable == (range.torch != NULL))
            return wf_fail(s, WHEELFIT_USAGE,
                           "each of \"torch_ranges\" needs either \"tested\" or \"stable_abi\"");
        WF_PUSH(s, &recipe->torch_ranges, range);
    }
    return WHEELFIT_OK;
}

static int read_known_bad(wf_scope *s, wf_recipe *recipe, const cJSON *object)
{
    const cJSON *entries;
    WF_TRY(wf_json_read_objects(s, &entries, object, "known_bad"));
    WF_JSON_EACH (item, entries) {
        wf_known_bad bad = {0};
        wf_targets gpus = {0};
        WF_TRY(wf_read_specifier(s, &bad.versions, item, "versions"));
        WF_TRY(wf_json_read_text(s, &bad.url_pattern, item, "url"));
        WF_TRY(wf_json_need_text(s, &bad.reason, item, "reason"));
        WF_TRY(wf_read_gpus(s, &gpus, item, "gpus"));
        bad.gpus = wf_targets_names(s, &gpus);
        WF_PUSH(s, &recipe->known_bad, bad);
    }
    return WHEELFIT_OK;
}

static int read_wheel_facts(wf_scope *s, wf_recipe *recipe, const cJSON *object)
{
    WF_TRY(wf_json_read_texts(s, &recipe->lookalikes, object, "lookalikes"));
    WF_EACH (name, recipe->lookalikes)
        *name = wf_name_normalize(s, *name);
    WF_TRY(wf_json_read_bool(s, &recipe->pins_torch, object, "pins_torch"));
    WF_TRY(wf_json_read_text(s, &recipe->index, object, "index"));
    if (recipe->index && !wf_is_url(recipe->index))
        return wf_fail(s, WHEELFIT_USAGE, "\"index\" must be a URL");
    WF_TRY(wf_json_read_texts(s, &recipe->keys, object, "keys"));
    WF_TRY(wf_read_specifier(s, &recipe->placeholders, object, "placeholders"));
    WF_TRY(read_torch_ranges(s, recipe, object));
    return wf_about(s, "known_bad", read_known_bad(s, recipe, object));
}

static int read_recipe(wf_scope *s, wf_recipe *recipe, const cJSON *object)
{
    const cJSON *variants;
    wf_variant base = {.name = "default", .stack = WF_STACK_CUDA, .compiles = true};
    if (wf_json_get(object, "format"))
        WF_TRY(wf_json_check_format(s, object));
    WF_TRY(wf_read_version(s, &recipe->oldest, object, "oldest"));
    WF_TRY(read_sources(s, recipe, object));
    WF_TRY(read_wheel_facts(s, recipe, object));
    WF_TRY(read_variant(s, &base, object));
    WF_TRY(wf_json_read_objects(s, &variants, object, "variants"));
    WF_JSON_EACH (item, variants) {
        wf_variant variant = base;
        WF_TRY(wf_about(s, "variants", wf_json_need_text(s, &variant.name, item, "name")));
        WF_TRY(wf_about(s, variant.name, read_variant(s, &variant, item)));
        WF_PUSH(s, &recipe->variants, variant);
    }
    if (!recipe->variants.count)
        WF_PUSH(s, &recipe->variants, base);
    return WHEELFIT_OK;
}

int wf_recipes_add(wf_scope *s, wf_recipes *recipes, const cJSON *object)
{
    const char *name;
    WF_TRY(wf_json_need_text(s, &name, object, "name"));
    if (!wf_name_is_valid(name))
        return wf_fail(s, WHEELFIT_USAGE, "\"%s\" is not a package name", name);
    wf_recipe recipe = {.name = wf_name_normalize(s, name)};
    WF_TRY(wf_about(s, name, read_recipe(s, &recipe, object)));
    wf_recipes_put(s, recipes, &recipe);
    return WHEELFIT_OK;
}

void wf_recipes_put(wf_scope *s, wf_recipes *recipes, const wf_recipe *recipe)
{
    wf_recipe *known = WF_FIRST(each, *recipes, wf_equal(each->name, recipe->name));
    if (known)
        *known = *recipe;
    else
        WF_PUSH(s, recipes, *recipe);
}
