/* The repairs that a whole build gets, and what is said of a source that stays too old. */
#include "base/embedded.h"
#include "base/file.h"
#include "builder/hooks.h"
#include "fit/judge.h"
#include "repair/python.h"
#include "repair/rules.h"
#include "repair/stand_ins.h"

static bool is_in_source(const wf_old_uses *all, const wf_rule *rule)
{
    return WF_ANY(each, *all, wf_equal(each->rule.name, rule->name));
}

static wf_rules untried(wf_scope *s, wf_rules rules, const wf_hooks *hooks)
{
    WF_KEEP_IF(rule, rules,
               wf_build_repairs(hooks->request) &&
                   (rule->mends == WF_MENDS_BUILD || rule->mends == WF_MENDS_PYTHON) &&
                   wf_rule_is_due(s, rule, wf_hooks_host(hooks)) &&
                   !wf_rules_have(&hooks->repairs, rule));
    return rules;
}

wf_rules wf_build_repairs_for_wheel(wf_scope *s, const wf_hooks *hooks, const wf_review *review)
{
    wf_rules rules = wf_rules_load(s);
    WF_KEEP_IF(rule, rules, rule->problem && wf_strings_have(&review->problems, rule->problem));
    return untried(s, rules, hooks);
}

/* A value that starts with a space or a colon is appended. Any other is only a default. */
static void set_variable(wf_scope *s, wf_strings *environment, const char *name, const char *value)
{
    const char *own = wf_variable_after(environment, name);
    bool is_added = wf_is_one_of(*value, " :");
    if (!own || !*own)
        WF_PUSHF(s, environment, "%s=%s", name, value + is_added);
    else if (is_added)
        WF_PUSHF(s, environment, "%s=%s%s", name, own, value);
}

static void set_variables(wf_scope *s, wf_strings *environment, const wf_rule *rule,
                          const char *folder, const wf_host *host)
{
    WF_JSON_EACH (variable, rule->variables) {
        const char *value = variable->valuestring;
        if (wf_equal(value, "{python}"))
            value = host->python.executable;
        else if (wf_equal(value, "{torch}"))
            value = host->torch.folder ? host->torch.folder : "";
        else
            value = wf_replace(s, value, "{folder}", wf_path_join(s, folder, rule->name));
        set_variable(s, environment, variable->string, value);
    }
}

int wf_build_repairs_apply(wf_scope *s, wf_strings *environment, const wf_hooks *hooks)
{
    const char *folder = wf_path_join(s, hooks->folder, "repairs");
    wf_strings names = WF_TEXTS(s, rule, hooks->repairs, rule->name), modules = {0};
    wf_strings told = wf_trace_repairs(s, hooks);
    wf_new_files files = {0};
    if (names.count)
        WF_TRY(wf_stand_ins_write(s, folder));
    WF_EACH (rule, hooks->repairs) {
        const char *script = wf_stand_in_script(s, rule);
        set_variables(s, environment, rule, folder, wf_hooks_host(hooks));
        if (script)
            WF_PUSH(s, &files,
                    (wf_new_file){wf_format(s, "_wheelfit_%s/__init__.py", rule->name),
                                  wf_bytes_of(script)});
    }
    if (WF_ANY(rule, hooks->repairs, rule->names))
        WF_EXTEND(s, &files,
                  wf_import_hook(s, "_wheelfit_repairs", hooks->project, &hooks->repairs));
    WF_EACH (file, files) {
        wf_strings_add_once(s, &modules, wf_copy_until(s, file->name, "/"));
        WF_TRY(wf_file_write(s, wf_path_join(s, wf_trace_python_folder(s, hooks), file->name),
                             file->content, 0666));
    }
    WF_PUSHF(s, environment, WF_BUILD_REPAIRS_VARIABLE "=%s", wf_join(s, &names, " "));
    WF_PUSHF(s, environment, WF_TOLD_REPAIRS_VARIABLE "=%s", wf_join(s, &told, " "));
    WF_PUSHF(s, environment, "_WHEELFIT_REPAIR_MODULES=%s", wf_join(s, &modules, " "));
    return WHEELFIT_OK;
}

/* Names what keeps that release of torch from running on this host, or returns NULL. */
static const char *obstacle_to(wf_scope *s, const char *torch, const wf_hooks *hooks)
{
    const wf_host *host = wf_hooks_host(hooks);
    const cJSON *release = wf_json_get(wf_embedded_json(s, "index/torch.json", "releases"), torch);
    const wf_version *cuda = wf_version_parse(s, wf_json_text(release, "cuda"));
    if (!wf_specifier_allows(wf_specifier_parse(s, wf_json_text(release, "python")),
                             host->python.version))
        return wf_format(s, "Python %s", wf_version_minor_text(s, host->python.version));
    if (host->torch.stack.kind == WF_STACK_CPU)
        return NULL;
    WF_EACH (gpu, hooks->request->gpus)
        if (gpu->kind == WF_GFX || !wf_nvcc_spelling(cuda, gpu))
            return gpu->name;
    bool is_too_new =
        host->driver.cuda && wf_version_part(cuda, 0) > wf_version_part(host->driver.cuda, 0);
    return is_too_new ? "this driver" : NULL;
}

static const char *advice_for(wf_scope *s, const wf_old_uses *causes, const wf_hooks *hooks)
{
    const wf_version *last = NULL;
    WF_EACH (cause, *causes) {
        const wf_version *own = wf_version_parse(s, cause->rule.last_torch);
        if (cause->rule.mends == WF_MENDS_NOTHING && !own)
            return WF_NEWER_SOURCE;
        if (own && (!last || wf_version_compare(own, last) < 0))
            last = own;
    }
    if (!last)
        return "leave out --no-repair, and wheelfit repairs that";
    const char *obstacle = obstacle_to(s, last->text, hooks);
    if (obstacle)
        return wf_format(s, "the last torch that could build it does not run with %s, so %s",
                         obstacle, WF_NEWER_SOURCE);
    return wf_format(s, "install it in an environment with torch %s, or %s", last->text,
                     WF_NEWER_SOURCE);
}

static bool is_unrepaired(const wf_rule *rule, const wf_hooks *hooks)
{
    return rule->mends == WF_MENDS_NOTHING || hooks->request->no_repair;
}

void wf_build_repairs_for_log(wf_scope *s, wf_failure *failure, wf_hooks *hooks, const char *log)
{
    wf_rules shown = wf_rules_shown_by(s, log), all = {0};
    wf_old_uses causes = wf_scan_source(s, hooks->project, wf_hooks_host(hooks));
    WF_KEEP_IF(rule, shown, !rule->needs_sighting || is_in_source(&causes, rule));
    WF_EXTEND(s, &all, shown);
    hooks->wanted = untried(s, all, hooks);
    if (!hooks->request->toolchain || failure->status == WHEELFIT_RESOURCES)
        return;
    /* A name that lacks a standard header may be a typo, so the compiler's message is enough. */
    WF_KEEP_IF(rule, shown, is_unrepaired(rule, hooks) && !rule->implied);
    WF_KEEP_IF(cause, causes, is_unrepaired(&cause->rule, hooks));
    WF_EACH (rule, shown)
        if (!is_in_source(&causes, rule))
            WF_PUSH(s, &causes, (wf_old_use){*rule, NULL});
    wf_buffer list = {0};
    WF_EACH (cause, causes)
        wf_appendf(s, &list, "\n  %s%s%s", cause->place ? cause->place : "",
                   cause->place ? ": " : "", cause->rule.text);
    /* A scan can be wrong, so it does not take the place of a cause that the log shows. */
    if (shown.count)
        *failure = (wf_failure){
            WHEELFIT_COMPILE,
            wf_format(s, "its source is too old for this environment. It has:%s", list.data),
            failure->excerpt, advice_for(s, &causes, hooks), NULL};
    else if (causes.count)
        failure->hint =
            wf_format(s, "%s\nIts source also seems to have:%s",
                      failure->hint ? failure->hint : "fix that error first", list.data);
}
