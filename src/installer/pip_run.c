#include "installer/pip_run.h"

#include "base/file.h"
#include "installer/installer.h"
#include "net/url.h"

/* pip's own --isolated would hide our variables too, so we take away what it would ignore. */
static int isolate_pip(wf_scope *s, wf_strings *variables)
{
    const char *named = wf_getenv("PIP_CONFIG_FILE");
    WF_EACH (variable, wf_variables())
        if (wf_starts_with(*variable, "PIP_"))
            WF_PUSH(s, variables, wf_copy_until(s, *variable, "="));
    /* Any file that this variable names takes the place of the user's. */
    if (!named || !wf_exists(named))
        WF_TRY(wf_write_private(s, &named, "pip.conf", ""));
    WF_PUSHF(s, variables, "PIP_CONFIG_FILE=%s", named);
    return WHEELFIT_OK;
}

/* Sources go by variable, where `ps` cannot show their passwords. */
static int hand_to_pip(wf_scope *s, wf_strings *variables, const wf_pip *pip)
{
    const wf_pip_sources *sources = &pip->sources;
    const wf_net_settings *network = wf_net_settings_of(pip->net);
    if (wf_settings_is_on(pip->settings, "isolated"))
        WF_TRY(isolate_pip(s, variables));
    /* pip before 23.1 asks no keyring under --no-input. */
    const char *extras =
        WF_JOIN(s, url, sources->extra_index_urls, wf_net_with_keyring(s, pip->net, *url), " ");
    if (sources->index_url)
        WF_PUSHF(s, variables, "PIP_INDEX_URL=%s",
                 wf_net_with_keyring(s, pip->net, sources->index_url));
    /* To pip a space is an empty list, where an empty value would let its own settings through. */
    WF_PUSHF(s, variables, "PIP_EXTRA_INDEX_URL=%s ", extras);
    WF_PUSHF(s, variables, "PIP_FIND_LINKS=%s ", wf_join(s, &sources->find_links, " "));
    WF_PUSHF(s, variables, "PIP_TRUSTED_HOST=%s ", wf_join(s, &network->trusted_hosts, " "));
    WF_PUSHF(s, variables, "PIP_NO_INDEX=%d", sources->no_index);
    /* The provider is always named, since under --no-input pip takes `auto` to mean none. */
    const char *provider = network->keyring.program ? "subprocess" : "disabled";
    WF_PUSHF(s, variables, "PIP_KEYRING_PROVIDER=%s",
             network->keyring.python ? "import" : provider);
    if (pip->cert)
        WF_PUSHF(s, variables, "PIP_CERT=%s", pip->cert);
    if (network->client_cert)
        WF_PUSHF(s, variables, "PIP_CLIENT_CERT=%s", network->client_cert);
    if (network->offline)
        WF_ADD(s, variables, "PIP_PROXY=" WF_NO_PROXY_SCHEME "://none", "PIP_RETRIES=0");
    else if (network->proxy)
        WF_PUSHF(s, variables, "PIP_PROXY=%s", network->proxy);
    /* wheelfit has obeyed these, and says for each run what is to be installed, and where. */
    WF_ADD(s, variables, "PIP_TARGET", "PIP_PREFIX", "PIP_USER=0", "PIP_QUIET=0", "PIP_UPGRADE=0",
           "PIP_FORCE_REINSTALL=0", "PIP_IGNORE_INSTALLED=0", "PIP_REQUIRE_VIRTUALENV=0",
           "PIP_REQUIRE_HASHES=0", "PIP_DRY_RUN=0", "PIP_REQUIREMENT= ", "PIP_EDITABLE= ");
    return WHEELFIT_OK;
}

int wf_handover_prepare(wf_scope *s, wf_handover *self, const wf_pip *pip, const wf_strings *lines)
{
    *self = (wf_handover){0};
    if (pip->is_uv)
        WF_ADD(s, &self->flags, "--color=never");
    else
        WF_ADD(s, &self->flags, "--disable-pip-version-check", "--no-input", "--no-color");
    WF_EACH (setting, pip->settings->all)
        if (setting->kind >= WF_READ_AND_PASSED && setting->kind <= WF_PASSED)
            WF_ADD(s, &self->flags, setting->flag);
    if (pip->sources.no_index)
        WF_ADD(s, &self->flags, "--no-index");
    if (pip->is_uv)
        WF_TRY(wf_hand_to_uv(s, self, pip, lines));
    else
        WF_TRY(hand_to_pip(s, &self->variables, pip));
    if (pip->cache)
        WF_PUSHF(s, &self->variables, "%s_CACHE_DIR=%s", pip->is_uv ? "UV" : "PIP", pip->cache);
    WF_ADD(s, &self->variables, "PYTHONDONTWRITEBYTECODE=1", "PYTHONSAFEPATH=1",
           WF_ON_WINDOWS ? "PYTHONIOENCODING=utf-8" : NULL);
    return WHEELFIT_OK;
}

/* Held packages stay as they are, and torch's other requirements stay met. */
static wf_strings constraints_of(wf_scope *s, const wf_pip *pip)
{
    const wf_environment *environment = pip->environment;
    wf_requirements bounds = environment->torch_requires;
    wf_strings lines = WF_TEXTS(s, dist, environment->held,
                                wf_format(s, "%s==%s", dist->name, dist->version->text));
    WF_EXTEND(s, &bounds, pip->constraints);
    WF_EACH (bound, bounds)
        if (wf_is_bounded(bound) && !wf_environment_holds(environment, bound->name))
            WF_PUSHF(s, &lines, "%s%s", bound->name, bound->specifier->text);
    return lines;
}

static int give_file(wf_scope *s, wf_strings *argv, const char *flag, const wf_strings *lines)
{
    /* Without a byte order mark, an older pip on Windows would read it in the local code page. */
    const char *path, *mark = WF_ON_WINDOWS ? "\xEF\xBB\xBF" : "";
    WF_TRY(wf_write_private(s, &path, wf_format(s, "%ss.txt", flag),
                            wf_format(s, "%s%s\n", mark, wf_join(s, lines, "\n"))));
    WF_ADD(s, argv, wf_format(s, "--%s", flag), path);
    return WHEELFIT_OK;
}

static int give_request(wf_scope *s, wf_strings *argv, wf_handover *handover, const wf_pip *pip,
                        const wf_pip_call *call)
{
    const char *lock = pip->is_uv ? wf_uv_lock_text(s, pip, &call->lines) : NULL, *path;
    if (lock) {
        /* uv takes nothing else beside a lock. */
        WF_TRY(wf_write_private(s, &path, "pylock.toml", lock));
        WF_ADD(s, argv, "--requirement", path);
        WF_ADD(s, &handover->variables, "UV_CONSTRAINT", "UV_OVERRIDE");
        return WHEELFIT_OK;
    }
    wf_strings constraints = constraints_of(s, pip);
    wf_strings_extend(s, &constraints, call->pins.items);
    WF_EACH (file, handover->files)
        WF_ADD(s, argv, "--requirement", *file);
    WF_TRY(give_file(s, argv, "constraint", &constraints));
    return give_file(s, argv, "requirement", &call->lines);
}

/* Build constraints go by variable, since pip before 25.3 would refuse the flag. */
static int constrain_builds(wf_scope *s, wf_strings *variables, const wf_pip *pip,
                            bool withholds_torch)
{
    wf_strings lines = pip->policy->build_constraints;
    const char *path;
    WF_ADD(s, &lines, withholds_torch ? WF_NO_TORCH : NULL);
    if (!lines.count)
        return WHEELFIT_OK;
    WF_TRY(wf_write_private(s, &path, "build.txt", wf_format(s, "%s\n", wf_join(s, &lines, "\n"))));
    /* The path is given as a URL, since both tools split the variable at spaces. */
    WF_PUSHF(s, variables, "%s_BUILD_CONSTRAINT=%s", pip->is_uv ? "UV" : "PIP",
             wf_url_from_location(s, path));
    return WHEELFIT_OK;
}

/* These flags overrule the user's files, whose settings wheelfit has obeyed already. */
static void give_modes(wf_scope *s, wf_strings *argv, const wf_pip *pip, const wf_pip_call *call)
{
    const wf_settings *settings = pip->settings;
    if (pip->requires_hashes)
        WF_ADD(s, argv, "--require-hashes");
    else if (pip->is_uv && pip->policy->requires_hashes)
        WF_ADD(s, argv, "--no-require-hashes");
    if (call->reinstalls && wf_settings_is_on(settings, "ignore-installed"))
        WF_ADD(s, argv, "--ignore-installed");
    else if (call->reinstalls)
        WF_ADD(s, argv, "--force-reinstall");
    else if (pip->is_uv && wf_settings_is_on(settings, "reinstall"))
        WF_ADD(s, argv, "--no-reinstall");
    if (!pip->is_uv && wf_settings_find(settings, "target"))
        WF_ADD(s, argv, "--target=");
}

int wf_pip_run(wf_scope *s, wf_process **process, const wf_pip *pip, const wf_pip_call *call)
{
    const wf_python *python = &pip->environment->host->python;
    wf_strings argv = {0};
    wf_handover handover;
    wf_strings *variables = &handover.variables;
    bool is_uv = pip->is_uv;
    WF_TRY(wf_installer_command(s, &argv, is_uv, call->stage ? call->stage->python : python,
                                "install"));
    WF_TRY(wf_handover_prepare(s, &handover, pip, &call->lines));
    wf_strings_extend(s, &argv, handover.flags.items);
    WF_TRY(give_request(s, &argv, &handover, pip, call));
    give_modes(s, &argv, pip, call);
    wf_strings_extend(s, &argv, call->options.items);
    if (call->report)
        WF_ADD(s, &argv, "--dry-run", is_uv ? NULL : wf_format(s, "--report=%s", call->report));
    /*
     * Even with a prefix, pip would uninstall the environment's own version. And the prefix is
     * deeper than the site, so on Windows a file that fits there might have too long a path here.
     */
    if (call->stage && is_uv)
        WF_ADD(s, &argv, "--prefix", call->stage->prefix);
    else if (call->stage)
        WF_ADD(s, &argv, "--prefix", wf_path_unlimited(s, call->stage->prefix),
               "--ignore-installed");
    WF_TRY(constrain_builds(s, variables, pip, call->withholds_torch));
    /* A target folder's dry run is made against the environment, and writes nothing there. */
    if (pip->break_system_packages || python->destination == WF_TARGET_FOLDER)
        WF_PUSHF(s, variables, "%s_BREAK_SYSTEM_PACKAGES=1", is_uv ? "UV" : "PIP");
    wf_strings_extend(s, variables, pip->backend_variables.items);
    WF_PUSHF(s, variables, "WHEELFIT_PYTHON=%s", python->executable);
    /* The target goes on PYTHONPATH, so that what it already has counts as installed. */
    if (python->destination == WF_TARGET_FOLDER)
        WF_PUSH(s, variables,
                wf_search_ahead_of(s, "PYTHONPATH", wf_split(s, python->scheme.platlib, "")));
    wf_detail(s, "Running %s", wf_join(s, &argv, " "));
    return wf_process_run(s, process, &(wf_command){argv.items, .environment = *variables});
}
