#include "catalog/page_cache.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/unicode.h"

/* A cached page is one file: a line of JSON about it, then its body. */
wf_cached_page wf_page_recall(wf_scope *s, const wf_store *store, const char *url)
{
    wf_cached_page page = {.path =
                               wf_store_path(s, store, "listings",
                                             wf_key(s, &(wf_strings){.items = &url, .count = 1}))};
    wf_bytes content;
    const cJSON *head;
    if (!wf_is_file(page.path) ||
        wf_file_read(s, &content, page.path, 2 * WF_JSON_LIMIT) != WHEELFIT_OK)
        return page;
    size_t length = strcspn(content.data, "\n");
    page.exists =
        length < content.size &&
        wf_json_parse_document(
            s, &head, (wf_bytes){wf_copy_bytes(s, content.data, length), length}) == WHEELFIT_OK &&
        wf_json_text(head, "url") && wf_json_count(head, "size") == content.size - length - 1;
    if (!page.exists)
        return page;
    page.response = (wf_response){.body = {content.data + length + 1, content.size - length - 1},
                                  .url = wf_json_text(head, "url"),
                                  .code = 200,
                                  .etag = wf_json_text(head, "etag"),
                                  .link = wf_json_text(head, "link"),
                                  .type = wf_json_text(head, "type")};
    /* Release 0.1.0 kept no type, and took any bytes. */
    if (!wf_json_get(head, "type"))
        page.response.type =
            wf_is_utf8(page.response.body) ? "text/html" : "text/html; charset=latin1";
    return page;
}

void wf_page_remember(wf_scope *s, const wf_cached_page *old, const wf_response *page)
{
    if (wf_starts_with(page->url, "file:"))
        return;
    WF_SCOPE(scratch, s);
    wf_json head = wf_json_new_document(scratch);
    wf_json_add_path(head, "url", page->url);
    wf_json_add_known(head, "etag", page->etag);
    wf_json_add_known(head, "link", page->link);
    wf_json_add_text(head, "type", page->type);
    wf_json_add_count(head, "size", page->body.size);
    wf_buffer content = {0};
    wf_append(scratch, &content, wf_format(scratch, "%s\n", wf_json_print_line(head)));
    wf_append_bytes(scratch, &content, page->body.data, page->body.size);
    if (wf_file_write(scratch, old->path, (wf_bytes){content.data, content.size}, 0666) !=
        WHEELFIT_OK)
        wf_detail(s, "Not cached: %s", wf_error_message(s));
}

int wf_page_fetch(wf_scope *s, wf_fetched_page *page, wf_net *net, const wf_store *store,
                  wf_request request)
{
    *page = (wf_fetched_page){0};
    if (wf_starts_with(request.url, "file:"))
        return wf_net_get(s, &page->response, net, &request);
    page->old = wf_page_recall(s, store, request.url);
    request.etag = page->old.response.etag;
    int status = wf_net_get(s, &page->response, net, &request);
    page->is_fresh = status == WHEELFIT_OK && page->response.outcome == WF_WHOLE;
    bool is_old_good =
        status == WHEELFIT_OK ? page->response.outcome == WF_UNCHANGED : wf_net_is_offline(net);
    if (!page->old.exists || !is_old_good)
        return status;
    page->response = page->old.response;
    return WHEELFIT_OK;
}

void wf_page_accept(wf_scope *s, const wf_fetched_page *page)
{
    if (page->is_fresh)
        wf_page_remember(s, &page->old, &page->response);
}
