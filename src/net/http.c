#include "net/http.h"

#include "base/file.h"
#include "net/session.h"
#include "net/transfer.h"

int wf_net_locate(wf_scope *s, const char **path, const wf_net *net, const char *url)
{
    *path = wf_net_local_path(s, net, url);
    if (!*path && wf_net_is_offline(net, url))
        return wf_fail(s, WHEELFIT_NETWORK, "%s is not in the cache, and --offline is set", url);
    return WHEELFIT_OK;
}

int wf_response_blame(wf_scope *s, const wf_response *response, int status)
{
    if (status == WHEELFIT_OK || !response->code)
        return status;
    /* A query may hold a token. */
    return wf_reword(s, status, "%s; the server answered %ld with %s from %s", wf_error_message(s),
                     response->code, wf_either(response->type, "no content type"),
                     wf_copy_until(s, response->url, "?#"));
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
    if (wf_file_read(s, &response->body, path, request->limit ? request->limit : SIZE_MAX))
        return WHEELFIT_USAGE;
    return request->save_as ? wf_file_write(s, request->save_as, response->body, 0666)
                            : WHEELFIT_OK;
}

typedef struct {
    wf_exchange *exchange;
    wf_scope *scope; /* of the transfer, while there is one */
    wf_transfer *transfer;
    unsigned attempts;
    double not_before;
    bool is_over;
} pending_request;

static void conclude(wf_scope *s, pending_request *e, int status)
{
    e->exchange->status = status;
    e->exchange->error = status ? wf_error_save(s) : NULL;
    e->is_over = true;
}

static void begin(wf_scope *s, wf_scope *work, pending_request *e, wf_net *net)
{
    const wf_request *request = &e->exchange->request;
    const char *path;
    int status = wf_net_locate(work, &path, net, request->url);
    if (status == WHEELFIT_OK && !path && !net->pool)
        status = wf_pool_open(net->scope, &net->pool, &net->settings);
    if (status != WHEELFIT_OK || path) {
        conclude(s, e, path ? get_local(s, &e->exchange->response, request, path) : status);
        return;
    }
    if (request->needs_login || (net->settings.keyring.is_eager && request->index &&
                                 wf_net_has_login(work, net, request->url)))
        wf_net_sign_in(work, net, request);
    wf_detail(s, "Fetching %s%s", request->url, request->range ? " (in part)" : "");
    e->scope = wf_scope_open(work);
    e->transfer = wf_transfer_start(e->scope, net->pool, net, request, NULL, NULL);
}

static void collect(wf_scope *s, pending_request *e)
{
    double pause;
    int status = wf_transfer_finish(s, &e->exchange->response, &pause, e->transfer, ++e->attempts);
    wf_scope_close(e->scope);
    e->transfer = NULL;
    e->not_before = wf_now() + pause;
    if (status == WHEELFIT_OK || pause < 0)
        conclude(s, e, status);
    else
        wf_detail(s, "%s; trying again", wf_error_message(s));
}

int wf_net_get_all(wf_scope *s, wf_exchange *exchanges, size_t count, wf_net *net)
{
    WF_SCOPE(work, s);
    pending_request *pending = wf_alloc(work, count * sizeof *pending);
    for (size_t i = 0; i < count; i++)
        pending[i].exchange = &exchanges[i];
    for (;;) {
        size_t left = 0;
        for (pending_request *e = pending; e < pending + count; e++) {
            if (e->transfer && e->transfer->has_ended)
                collect(s, e);
            if (!e->is_over && !e->transfer && wf_now() >= e->not_before)
                begin(s, work, e, net);
            left += !e->is_over;
        }
        WF_TRY(wf_check_cancel(s));
        if (!left)
            return WHEELFIT_OK;
        wf_pool_step(net->pool, 0.05);
    }
}

int wf_net_get(wf_scope *s, wf_response *response, wf_net *net, const wf_request *request)
{
    wf_exchange exchange = {.request = *request};
    WF_TRY(wf_net_get_all(s, &exchange, 1, net));
    *response = exchange.response;
    return exchange.status ? wf_fail_with(s, exchange.status, exchange.error) : WHEELFIT_OK;
}
