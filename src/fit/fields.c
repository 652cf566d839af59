#include "fit/fields.h"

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
