#include "install/environment.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/ini.h"
#include "base/json.h"
#include "base/path.h"

#include <unistd.h>

/* Torch's libraries may come through a package that only names them, so requirements are followed.
 */
static void hold(wf_scope *s, wf_environment *environment, const wf_requirement *requirement,
                 const wf_strings *patterns)
{
    const wf_dist *dist = wf_dists_find(&environment->dists, requirement->name);
    if (!dist || wf_dists_find(&environment->held, dist->name))
        return;
    WF_PUSH(s, &environment->held, *dist);
    wf_requirements requires = {0};
    wf_metadata_requirements(s, &requires, wf_dist_info(s, dist, "METADATA"),
                             &environment->host->python, &requirement->extras);
    if (wf_equal(dist->name, "torch"))
    environment->torch_requires = requires;
    WF_EACH (next, requires)
        if (wf_strings_match(patterns, next->name))
            hold(s, environment, next, patterns);
}

wf_environment wf_environment_read(wf_scope *s, const wf_host *host)
{
    wf_environment environment = {.host = host, .dists = wf_dists_list(s, &host->python)};
    const char *text = wf_embedded_text("index/torch.json");
    const cJSON *facts = NULL;
    wf_strings always = {0}, if_required = {0};
    wf_json_parse(s, &facts, (wf_bytes){text, strlen(text)});
    wf_json_read_texts(s, &always, facts, "held");
    wf_json_read_texts(s, &if_required, facts, "held_if_required");
    WF_EACH (dist, environment.dists)
        if (wf_strings_match(&always, dist->name))
            hold(s, &environment, &(wf_requirement){.name = dist->name}, &if_required);
    return environment;
}

bool wf_environment_holds(const wf_environment *environment, const char *name)
{
    return wf_equal(name, "torch") || wf_dists_find(&environment->held, name);
}

static int refuse_managed(wf_scope *s, const wf_python *python)
{
    const char *advice = "";
    wf_ini marker = wf_ini_parse(s, wf_file_peek(s, python->externally_managed), "=");
    WF_EACH (entry, marker)
        if (wf_equal(entry->key, "Error"))
            advice = wf_format(s, "\n%s", entry->value);
    return wf_fail(s, WHEELFIT_FAILED,
                   "the environment of %s is externally managed (PEP 668)%s\n"
                   "hint: use a virtual environment, or pass --break-system-packages",
                   python->executable, advice);
}

int wf_environment_check_writable(wf_scope *s, const wf_python *python, bool break_system_packages)
{
    if (python->externally_managed && !break_system_packages)
        return refuse_managed(s, python);
    const char *folder = python->scheme.purelib;
    while (!wf_exists(folder))
        folder = wf_path_parent(s, folder);
    return access(folder, W_OK) == 0 ? WHEELFIT_OK : wf_fail_errno(s, "cannot write to %s", folder);
}

int wf_environment_lock(wf_scope *s, const wf_python *python)
{
    const char *path =
        wf_path_join(s, python->is_virtual ? python->prefix : python->scheme.purelib, ".lock");
    return wf_file_lock(s, path, python->prefix);
}
