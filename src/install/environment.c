#include "install/environment.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/ini.h"

/* Torch's libraries may come through a package that only names them, so we follow requirements. */
static void hold(wf_scope *s, wf_environment *environment, const wf_requirement *requirement,
                 const wf_strings *patterns)
{
    const wf_dist *dist = wf_dists_find(&environment->dists, requirement->name);
    if (!dist || wf_dists_find(&environment->held, dist->name))
        return;
    WF_PUSH(s, &environment->held, *dist);
    wf_requirements required = {0};
    wf_metadata_requirements(s, &required, wf_dist_info(s, dist, "METADATA"),
                             &environment->host->python.markers, &requirement->extras);
    if (wf_equal(dist->name, "torch"))
        environment->torch_requires = required;
    WF_EACH (next, required)
        if (wf_strings_match(patterns, next->name))
            hold(s, environment, next, patterns);
}

static wf_strings torch_patterns(wf_scope *s, const char *key)
{
    wf_strings patterns = {0};
    WF_JSON_EACH (pattern, wf_embedded_json(s, "index/torch.json", key))
        WF_PUSH(s, &patterns, pattern->valuestring);
    return patterns;
}

wf_strings wf_torch_parts(wf_scope *s, const wf_environment *environment)
{
    wf_strings patterns = torch_patterns(s, "held");
    WF_EACH (dist, environment->held)
        WF_PUSH(s, &patterns, dist->name);
    return patterns;
}

wf_environment wf_environment_read(wf_scope *s, const wf_host *host)
{
    wf_environment environment = {.host = host, .dists = wf_dists_list(s, &host->python)};
    environment.runtime = WF_CLONE(s, wf_runtime, &(wf_runtime){.scope = s});
    wf_strings always = torch_patterns(s, "held"),
               if_required = torch_patterns(s, "held_if_required");
    WF_EACH (dist, environment.dists)
        if (wf_strings_match(&always, dist->name))
            hold(s, &environment, &(wf_requirement){.name = dist->name}, &if_required);
    return environment;
}

const wf_process_model *wf_environment_runtime(const wf_environment *environment)
{
    wf_runtime *runtime = environment->runtime;
    if (!runtime->model)
        runtime->model = wf_runtime_after_import(runtime->scope, environment->host);
    return runtime->model;
}

bool wf_environment_holds(const wf_environment *environment, const char *name)
{
    return wf_equal(name, "torch") || wf_dists_find(&environment->held, name);
}

bool wf_is_met_by_torchs_label(const wf_environment *environment, const wf_requirement *requirement)
{
    const wf_version *own = environment->host->torch.version;
    const wf_dist *dist = wf_dists_find(&environment->held, "torch");
    return wf_equal(requirement->name, "torch") && own && dist &&
           wf_specifier_allows(requirement->specifier, own) &&
           !wf_specifier_allows(requirement->specifier, dist->version);
}

static int refuse_managed(wf_scope *s, const wf_python *python)
{
    const char *advice = "";
    WF_EACH (entry, wf_ini_parse(s, wf_file_peek(s, python->externally_managed), "="))
        if (wf_equal(entry->key, "Error"))
            advice = wf_format(s, "\n%s", entry->value);
    wf_set_error(s, "the environment of %s is externally managed (PEP 668)%s", python->executable,
                 advice);
    return wf_hint(s, WHEELFIT_FAILED,
                   "use a virtual environment, or pass --break-system-packages");
}

/* As it is shipped, an embedded Python does not look in site-packages. */
static int refuse_blind(wf_scope *s, const wf_python *python)
{
    wf_set_error(s, "%s is an embedded Python that does not look in %s", python->executable,
                 python->scheme.purelib);
    return wf_hint(s, WHEELFIT_FAILED, "add the line `import site` to the ._pth file beside it");
}

int wf_environment_check_writable(wf_scope *s, const wf_python *python, bool break_system_packages)
{
    if (python->is_embedded && python->destination == WF_OWN_SITE &&
        !wf_strings_have(&python->path, python->scheme.purelib))
        return refuse_blind(s, python);
    if (python->externally_managed && !break_system_packages)
        return refuse_managed(s, python);
    const char *folder = python->scheme.purelib;
    while (!wf_exists(folder))
        folder = wf_path_parent(s, folder);
    if (wf_os_may_write(folder))
        return WHEELFIT_OK;
    wf_set_errno_error(s, "cannot write to %s", folder);
    return wf_hint(s, WHEELFIT_FAILED, "install elsewhere with --target DIR or --user");
}

bool wf_is_destination(const wf_python *python, const char *site)
{
    return wf_equal(site, python->scheme.purelib) || wf_equal(site, python->scheme.platlib);
}

const wf_dist *wf_environment_own(const wf_environment *environment, const char *name)
{
    return WF_FIRST(dist, environment->dists,
                    wf_equal(dist->name, name) &&
                        wf_is_destination(&environment->host->python, dist->site));
}

void wf_environment_warn_if_hidden(wf_scope *s, const wf_environment *environment, const char *name)
{
    const wf_python *python = &environment->host->python;
    WF_EACH (site, python->path) {
        if (wf_is_destination(python, *site))
            return;
        const wf_dist *dist = WF_FIRST(each, environment->dists,
                                       wf_equal(each->name, name) && wf_equal(each->site, *site));
        if (dist) {
            wf_warn(s,
                    "%s %s in %s shadows the copy in %s; remove it, or put the second folder "
                    "first on PYTHONPATH",
                    name, dist->version->text, *site, python->scheme.platlib);
            return;
        }
    }
    if (python->destination == WF_TARGET_FOLDER)
        wf_note(s, "To import %s, put %s on PYTHONPATH", name, python->scheme.platlib);
}
