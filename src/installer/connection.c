#include "installer/connection.h"

#include "base/file.h"
#include "base/process.h"
#include "installer/uv_indexes.h"

static int parse_strategy(wf_scope *s, wf_index_strategy *strategy, const char *name)
{
    static const char *const names[] = {[WF_BEST_MATCH] = "unsafe-best-match",
                                        [WF_FIRST_MATCH] = "unsafe-first-match",
                                        [WF_FIRST_INDEX] = "first-index"};
    if (WF_INDEX_OF(names, name) < 0)
        return wf_fail(s, WHEELFIT_USAGE, "the index strategy is %s, %s or %s, not `%s`", names[2],
                       names[1], names[0], name);
    *strategy = (wf_index_strategy)WF_INDEX_OF(names, name);
    return WHEELFIT_OK;
}

static int choose_keyring(wf_scope *s, wf_keyring_settings *keyring, const char *provider,
                          const wf_python *python)
{
    bool is_auto = wf_equal(provider, "auto"), is_import = wf_equal(provider, "import");
    if (wf_equal(provider, "disabled"))
        return WHEELFIT_OK;
    if (!is_auto && !is_import && !wf_equal(provider, "subprocess"))
        return wf_fail(s, WHEELFIT_USAGE,
                       "the keyring provider is auto, disabled, import or subprocess, not `%s`",
                       provider);
    if (is_import || (is_auto && WF_ANY(folder, python->path,
                                        wf_is_file(wf_path_join(s, *folder, "keyring/core.py")))))
        keyring->python = python->executable;
    else
        keyring->program = wf_path_find_program(s, "keyring");
    return WHEELFIT_OK;
}

/* pip's settings fill the gaps in uv's, since many people have configured only pip. */
static void fill_in(wf_scope *s, wf_pip_sources *own, const wf_pip_sources *pip)
{
    if (!own->find_links.count)
        own->find_links = pip->find_links;
    if (WF_ANY(index, own->described, index->is_default))
        return;
    own->no_index |= pip->no_index && !own->extra_index_urls.count;
    own->index_url = pip->index_url;
    /* pip's indexes have no order, so PyPI must not come first by accident. */
    const char *const *public =
        WF_FIRST(url, pip->extra_index_urls, wf_starts_with(*url, "https://pypi.org/simple"));
    WF_EACH (url, pip->extra_index_urls)
        if (url != public) {
            WF_PUSH(s, &own->extra_index_urls, *url);
            WF_PUSH(s, &own->described, (wf_index){.url = *url, .is_pips = true});
        }
    if (public) {
        WF_ADD(s, &own->extra_index_urls, pip->index_url);
        own->index_url = *public;
    }
    if (own->index_url)
        WF_PUSH(s, &own->described, (wf_index){.url = own->index_url, .is_mirror = true});
}

/* Skips the flags that are wheelfit's options too, since those have arrived as options. */
static wf_strings configured_values(wf_scope *s, const wf_settings *settings, const char *name)
{
    wf_strings values = {0};
    WF_EACH (setting, settings->all)
        if (wf_equal(setting->name, name) && !wf_setting_is_our_flag(setting))
            wf_strings_extend(s, &values, wf_setting_values(s, setting).items);
    return values;
}

static wf_pip_sources pip_sources(wf_scope *s, const wf_settings *pip)
{
    const wf_setting *main = wf_settings_find(pip, "index-url");
    return (wf_pip_sources){
        .index_url = main && !wf_setting_is_our_flag(main) ? main->text : NULL,
        .extra_index_urls = configured_values(s, pip, "extra-index-url"),
        .find_links = configured_values(s, pip, "find-links"),
        .no_index = wf_settings_is_on(pip, "no-index"),
    };
}

/* In uv, UV_INDEX outranks a flag, and a requirements file's line comes last. */
static wf_strings by_priority(wf_scope *s, const wf_strings *configured, size_t leading,
                              const wf_strings *named, size_t flagged)
{
    wf_strings urls = {0};
    flagged = WF_MIN(flagged, named->count);
    wf_strings_add_all(s, &urls, configured->items, leading);
    wf_strings_add_all(s, &urls, named->items, flagged);
    for (size_t i = leading; i < configured->count; i++)
        WF_PUSH(s, &urls, configured->items[i]);
    for (size_t i = flagged; i < named->count; i++)
        WF_PUSH(s, &urls, named->items[i]);
    return urls;
}

/* The path is made absolute, since a build backend runs in another folder. */
static int choose_file(wf_scope *s, const char **path, const char *flag, const char *named,
                       const char *configured)
{
    *path = wf_either(named, configured);
    if (*path && **path == '~' && wf_is_one_of((*path)[1], WF_PATH_SEPARATORS))
        *path = wf_either(wf_user_path(s, WF_USER_HOME, *path + strlen("~/")), *path);
    if (*path)
        *path = wf_path_absolute(s, *path);
    if (named && !wf_exists(*path))
        return wf_fail(s, WHEELFIT_USAGE, "%s: there is no file %s", flag, named);
    return WHEELFIT_OK;
}

static const char *text_of(const wf_settings *own, const wf_settings *pip, const char *name)
{
    return wf_either(wf_settings_text(own, name), wf_settings_text(pip, name));
}

static void read_proxy(wf_scope *s, wf_net_settings *network, const wf_settings *own,
                       const wf_settings *pip)
{
    wf_strings direct = wf_settings_values(s, own, "no-proxy");
    network->proxy = wf_either(
        wf_either(wf_settings_text(own, "https-proxy"), wf_settings_text(own, "http-proxy")),
        wf_settings_text(pip, "proxy"));
    if (!network->proxy && wf_settings_is_on(own, "no-proxy-env"))
        WF_PUSH(s, &direct, "*");
    network->no_proxy = direct.count ? wf_join(s, &direct, ",") : NULL;
}

static int read_network(wf_scope *s, wf_net_settings *network, const wf_connection_options *options,
                        const wf_settings *own, const wf_settings *pip)
{
    const char *cert =
        wf_either(wf_either(wf_settings_text(pip, "cert"), wf_getenv("SSL_CERT_FILE")),
                  wf_either(wf_getenv("CURL_CA_BUNDLE"), wf_getenv("REQUESTS_CA_BUNDLE")));
    wf_strings hosts = configured_values(s, pip, "trusted-host");
    wf_strings_extend(s, &hosts, configured_values(s, own, "trusted-host").items);
    wf_strings_extend(s, &hosts, options->trusted_hosts.items);
    /* uv accepts a whole URL as a trusted host. */
    WF_EACH (host, hosts)
        wf_strings_add_once(s, &network->trusted_hosts,
                            wf_copy_until(s, wf_either(wf_after(*host, "://"), *host), "/"));
    read_proxy(s, network, own, pip);
    WF_TRY(choose_file(s, &network->ca_bundle, "--cert", options->cert, cert));
    return choose_file(s, &network->client_cert, "--client-cert", options->client_cert,
                       text_of(own, pip, "client-cert"));
}

int wf_connection_read(wf_scope *s, wf_connection *self, const wf_settings *own,
                       const wf_connection_options *options, const wf_python *python)
{
    wf_settings pip = *own;
    size_t leading = 0;
    if (own->is_uv)
        WF_TRY(wf_pip_settings_read(s, &pip, &(wf_strings){0}, python));
    wf_pip_sources pips = pip_sources(s, &pip);
    *self = (wf_connection){pips, .strategy = own->is_uv ? WF_FIRST_INDEX : WF_BEST_MATCH};
    if (own->is_uv) {
        WF_TRY(wf_uv_indexes_read(s, &self->configured, &leading, own, python));
        fill_in(s, &self->configured, &pips);
    }
    self->extra_index_urls = by_priority(s, &self->configured.extra_index_urls, leading,
                                         &options->extra_index_urls, options->flagged_indexes);
    self->strategy_name = wf_either(options->index_strategy,
                                    own->is_uv ? wf_settings_text(own, "index-strategy") : NULL);
    if (self->strategy_name)
        WF_TRY(parse_strategy(s, &self->strategy, self->strategy_name));

    WF_TRY(read_network(s, &self->network, options, own, &pip));
    const char *keyring =
        wf_either(options->keyring_provider, text_of(own, &pip, "keyring-provider"));
    if (!keyring)
        keyring = own->is_uv || wf_settings_is_on(own, "no-input") ? "disabled" : "auto";
    self->network.keyring.is_eager = own->is_uv;
    return choose_keyring(s, &self->network.keyring, keyring, python);
}
