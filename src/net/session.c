#include "net/session.h"

#include "net/url.h"

const char *wf_net_adopt(wf_net *net, const char *url)
{
    wf_scope *s = net->scope;
    const char *credentials, *bare = wf_url_strip_credentials(s, &credentials, url);
    if (credentials)
        WF_PUSH(s, &net->logins, (struct login){bare, wf_url_origin(s, bare), credentials});
    return bare;
}

int wf_net_open(wf_scope *s, wf_net **net, const wf_net_settings *settings)
{
    *net = WF_MAKE(s, wf_net, .scope = s, .settings = *settings);
    (*net)->keyring = wf_keyring_open(s, &(*net)->settings.keyring);
    WF_EACH (mirror, settings->mirrors) {
        const char *from = wf_copy_until(s, *mirror, "="), *to = wf_after(*mirror, "=");
        if (!to || !*to || !wf_is_url(from))
            return wf_fail(s, WHEELFIT_USAGE, "--mirror takes URL_PREFIX=URL_PREFIX");
        /* Making a folder's path absolute drops the slash that ends the prefix. */
        if (!wf_is_url(to))
            to =
                wf_format(s, "%s%s", wf_url_from_location(s, to), wf_ends_with(to, "/") ? "/" : "");
        to = wf_net_adopt(*net, to);
        WF_PUSH(s, &(*net)->mirrors, (struct rewrite){from, to});
    }
    return WHEELFIT_OK;
}

/* The longest prefix wins. */
static const char *mirrored(wf_scope *s, const wf_net *net, const char *url)
{
    const struct rewrite *best = NULL;
    WF_EACH (entry, net->mirrors)
        if (wf_starts_with(url, entry->from) && (!best || strlen(entry->from) > strlen(best->from)))
            best = entry;
    if (!best)
        return url;
    /* A mirror's query, such as a token, goes at the end. */
    const char *rest = url + strlen(best->from), *query = wf_after(best->to, "?");
    if (!query)
        return wf_format(s, "%s%s", best->to, rest);
    return wf_format(s, "%s%s%c%s", wf_copy_until(s, best->to, "?"), rest,
                     strchr(rest, '?') ? '&' : '?', query);
}

/* One server may hold several projects' indexes, each with its own token. */
static const struct login *nearest_login(const wf_net *net, const char *url)
{
    const struct login *best = NULL;
    WF_EACH (login, net->logins)
        if ((wf_starts_with(url, login->origin) || wf_equal(url, login->url)) &&
            (!best || wf_url_shared_length(url, login->url) > wf_url_shared_length(url, best->url)))
            best = login;
    return best;
}

const char *wf_net_reveal(wf_scope *s, const wf_net *net, const char *url)
{
    url = mirrored(s, net, url);
    const struct login *login = nearest_login(net, url);
    return wf_net_with_keyring(s, net,
                               login ? wf_url_with_credentials(s, url, login->credentials) : url);
}

const char *wf_net_local_path(wf_scope *s, const wf_net *net, const char *url)
{
    return wf_url_local_path(s, wf_net_reveal(s, net, url));
}

const char *wf_net_with_keyring(wf_scope *s, const wf_net *net, const char *url)
{
    const char *given,
        *kept = wf_keyring_recall(net->keyring, wf_url_strip_credentials(s, &given, url));
    return kept && !(given && strchr(given, ':')) ? wf_url_with_credentials(s, url, kept) : url;
}

bool wf_net_has_login(wf_scope *s, const wf_net *net, const char *url)
{
    return nearest_login(net, mirrored(s, net, url));
}

void wf_net_sign_in(wf_scope *s, const wf_net *net, const wf_request *request)
{
    const char *url = mirrored(s, net, request->url), *origin = wf_url_origin(s, url);
    const char *index = request->index ? mirrored(s, net, request->index) : origin;
    const struct login *login = nearest_login(net, url);
    if (!login || !strchr(login->credentials, ':'))
        wf_keyring_ask(s, net->keyring, wf_starts_with(index, origin) ? index : origin,
                       login ? wf_url_decode(s, login->credentials) : NULL);
}

void wf_net_name(wf_net *net, const char *url)
{
    if (net->settings.offline && net->settings.reaches_named)
        wf_table_add(net->scope, &net->named, url);
}

bool wf_net_is_offline(const wf_net *net, const char *url)
{
    return net->settings.offline && !wf_table_has(&net->named, url);
}

uint64_t wf_net_patience(const wf_net *net)
{
    return net->settings.timeout ? net->settings.timeout : WF_USUAL_TIMEOUT;
}

const wf_net_settings *wf_net_settings_of(const wf_net *net)
{
    return &net->settings;
}
