#include "api/context.h"

#include "base/path.h"

#include <stdio.h>

struct wheelfit {
    wf_caller caller;
    wf_scope *settings; /* lasts as long as the context */
    wf_scope *work;     /* of the running operation */
    wf_options options;
    const char *helper;
    wf_questioner questioner;
    char *result;
    bool is_exhausted;
    char error[WF_ERROR_TEXT_SIZE];
};

static const char exhausted_result[] =
    "{\"format\": 1, \"error\": {\"code\": \"resources\", \"message\": \"out of memory\", "
    "\"problem\": null, \"subject\": null, \"hints\": []}}";

const char *wheelfit_version(void)
{
    return WHEELFIT_VERSION;
}

wheelfit *wheelfit_new(void)
{
    wheelfit *wf = calloc(1, sizeof *wf);
    if (wf && !(wf->settings = wf_scope_root(&wf->caller))) {
        free(wf);
        return NULL;
    }
    return wf;
}

void wheelfit_free(wheelfit *wf)
{
    if (!wf)
        return;
    wf_scope_close(wf->settings);
    cJSON_free(wf->result);
    free(wf);
}

static int conclude(wheelfit *wf, int status)
{
    wf->is_exhausted = false;
    wf_error_format(wf->error, status == WHEELFIT_OK ? &(wf_error){0} : &wf->caller.error);
    return status;
}

static int run_out_of_memory(wheelfit *wf)
{
    wf->is_exhausted = true;
    snprintf(wf->error, sizeof wf->error, "out of memory");
    return WHEELFIT_RESOURCES;
}

int wheelfit_set(wheelfit *wf, const char *option, const char *value)
{
    if (setjmp(wf->caller.exhausted))
        return run_out_of_memory(wf);
    return conclude(
        wf, wf_options_set(wf->settings, &wf->options, option ? option : "", value ? value : ""));
}

int wheelfit_set_helper(wheelfit *wf, const char *path)
{
    if (setjmp(wf->caller.exhausted))
        return run_out_of_memory(wf);
    const char *found = path ? wf_path_find_program(wf->settings, path) : NULL;
    if (!found)
        return conclude(
            wf, wf_fail(wf->settings, WHEELFIT_USAGE, "`%s` is not a program", path ? path : ""));
    wf->helper = found;
    return conclude(wf, WHEELFIT_OK);
}

void wheelfit_on_event(wheelfit *wf, wheelfit_event_fn *callback, void *user)
{
    wf->caller.on_event = callback;
    wf->caller.user = user;
}

void wheelfit_on_question(wheelfit *wf, wheelfit_question_fn *callback, void *user)
{
    wf->questioner = (wf_questioner){callback, user};
}

void wheelfit_cancel(wheelfit *wf)
{
    wf->caller.cancelled = 1;
}

const char *wheelfit_result(const wheelfit *wf)
{
    if (wf->result)
        return wf->result;
    return wf->is_exhausted ? exhausted_result : "{\"format\": 1}";
}

const char *wheelfit_error(const wheelfit *wf)
{
    return wf->error;
}

static void add_error(wf_json document, int status, const wheelfit *wf)
{
    static const char *const codes[] = {
        [WHEELFIT_FAILED] = "failed",      [WHEELFIT_USAGE] = "usage",
        [WHEELFIT_MISFIT] = "misfit",      [WHEELFIT_NETWORK] = "network",
        [WHEELFIT_INVALID] = "invalid",    [WHEELFIT_COMPILE] = "compile",
        [WHEELFIT_RESOURCES] = "resources"};
    const wf_error *error = &wf->caller.error;
    wf_json object = wf_json_add_object(document, "error");
    wf_json_add_text(object, "code", codes[status]);
    wf_json_add_text(object, "message", wf->error);
    wf_json_add_text(object, "problem", error->problem);
    wf_json_add_text(object, "subject", *error->subject ? error->subject : NULL);
    wf_json hints = wf_json_add_array(object, "hints");
    WF_EACH_HINT (hint, error)
        wf_json_add_text(hints, NULL, hint);
}

/* Compiling there needs MSVC, and all of these exist in order to compile. */
static int check_system(wf_scope *s, const char *name)
{
    if (!WF_ON_WINDOWS || !WF_IS_AMONG(name, "build", "throttle", "run"))
        return WHEELFIT_OK;
    wf_set_error(s, "`wheelfit %s` needs Linux or WSL, since wheelfit does not compile on Windows",
                 name);
    return wf_hint(s, WHEELFIT_USAGE,
                   "`wheelfit install` finds a prebuilt wheel here, if one fits");
}

static int perform(wheelfit *wf, const char *name, wf_operation *operation,
                   const char *const *arguments)
{
    if (setjmp(wf->caller.exhausted))
        return run_out_of_memory(wf);
    wf_scope *s = wf->work;
    wf_call call = {.name = name, .options = &wf->options, .document = wf_json_new_document(s)};
    call.questioner = wf->questioner;
    call.helper = wf->helper ? wf->helper : wf_path_find_program(s, "wheelfit");
    wf_strings_extend(s, &call.arguments, arguments);
    int status = wf_check_cancel(s);
    if (status == WHEELFIT_OK)
        status = check_system(s, name);
    if (status == WHEELFIT_OK)
        status = operation(s, &call);
    /* A child that we stopped reports a failure of its own, which is not the cause. */
    if (status != WHEELFIT_OK && wf->caller.cancelled)
        status = wf_check_cancel(s);
    if (conclude(wf, status) != WHEELFIT_OK)
        add_error(call.document, status, wf);
    wf->result = wf_drop_tokens(wf_require(s, cJSON_Print(call.document.node)));
    return status;
}

int wf_operate(wheelfit *wf, const char *name, wf_operation *operation,
               const char *const *arguments)
{
    cJSON_free(wf->result);
    wf->result = NULL;
    wf->work = wf_scope_root(&wf->caller);
    if (!wf->work)
        return run_out_of_memory(wf);
    int status = perform(wf, name, operation, arguments);
    wf_scope_close(wf->work);
    wf->caller.cancelled = 0;
    return status;
}
