#include "net/http.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/units.h"
#include "net/transfer.h"
#include "net/url.h"

enum { ATTEMPTS = 4, LONGEST_WAIT = 60 };

struct rewrite {
    const char *from, *to;
};

typedef WF_LIST(struct rewrite) rewrites;

struct wf_net {
    wf_scope *scope;
    wf_net_settings settings;
    rewrites mirrors, logins;
    wf_connections *connections; /* opened at the first request */
};

const char *wf_net_adopt(wf_net *net, const char *url)
{
    wf_scope *s = net->scope;
    const char *credentials, *bare = wf_url_strip_credentials(s, &credentials, url);
    if (credentials) {
        const char *origin = wf_url_origin(s, bare);
        const char *login = wf_replace(s, origin, "://", wf_format(s, "://%s@", credentials));
        WF_PUSH(s, &net->logins, (struct rewrite){origin, login});
    }
    return bare;
}

int wf_net_open(wf_scope *s, wf_net **net, const wf_net_settings *settings)
{
    *net = WF_NEW(s, wf_net);
    **net = (wf_net){.scope = s, .settings = *settings};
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
static const char *rewrite(wf_scope *s, const rewrites *table, const char *url)
{
    const struct rewrite *best = NULL;
    WF_EACH (entry, *table)
        if (wf_starts_with(url, entry->from) && (!best || strlen(entry->from) > strlen(best->from)))
            best = entry;
    return best ? wf_format(s, "%s%s", best->to, url + strlen(best->from)) : url;
}

const char *wf_net_reveal(wf_scope *s, const wf_net *net, const char *url)
{
    return rewrite(s, &net->logins, rewrite(s, &net->mirrors, url));
}

static int get_local(wf_scope *s, wf_response *response, const wf_request *request,
                     const char *path)
{
    *response = (wf_response){.url = request->url};
    if (wf_is_folder(path))
        path = wf_format(s, "%s/index.html", path);
    if (!wf_is_file(path)) {
        response->outcome = WF_MISSING;
        return request->may_be_missing ? WHEELFIT_OK
                                       : wf_fail(s, WHEELFIT_USAGE, "there is no file %s", path);
    }
    if (request->range) {
        response->outcome = WF_RANGE_IGNORED;
        return WHEELFIT_OK;
    }
    if (!request->save_as)
        return wf_file_read(s, &response->body, path, request->limit ? request->limit : SIZE_MAX);
    WF_TRY(wf_file_copy(s, request->save_as, path));
    return wf_sha256_file(s, &response->sha256, request->save_as);
}

int wf_net_get(wf_scope *s, wf_response *response, wf_net *net, const wf_request *request)
{
    const char *url = wf_net_reveal(s, net, request->url), *path = wf_url_local_path(s, url);
    if (path)
        return get_local(s, response, request, path);
    if (net->settings.offline)
        return wf_fail(s, WHEELFIT_NETWORK, "cannot fetch %s: --offline is set", request->url);
    if (!net->connections)
        net->connections = wf_connections_open(net->scope, &net->settings);

    /* A token is for the publisher, not for a mirror that stands in for it. */
    wf_request sent = *request;
    if (!wf_equal(wf_url_origin(s, url), wf_url_origin(s, request->url)))
        sent.token = NULL;

    wf_detail(s, "Fetching %s%s", request->url, request->range ? " (in part)" : "");
    for (int attempt = 1;; attempt++) {
        double wait;
        int status = wf_transfer(s, response, &wait, net->connections, &sent, url);
        if (status == WHEELFIT_OK || wait < 0 || wait > LONGEST_WAIT || attempt == ATTEMPTS)
            return status;
        wf_detail(s, "%s; trying again", wf_error(s));
        WF_TRY(wf_sleep(s, WF_MAX(wait, 0.1 * attempt * attempt)));
    }
}

int wf_net_get_all(wf_scope *s, wf_exchange *exchanges, size_t count, wf_net *net)
{
    for (wf_exchange *each = exchanges; each < exchanges + count; each++) {
        each->status = wf_net_get(s, &each->response, net, &each->request);
        each->error = each->status ? wf_copy(s, wf_error(s)) : NULL;
        WF_TRY(wf_check_cancel(s));
    }
    return WHEELFIT_OK;
}
