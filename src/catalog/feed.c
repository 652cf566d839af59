#include "catalog/feed.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/units.h"
#include "net/url.h"

/* A cached page is one file: a line of JSON about it, then its body. */
static wf_cached_page recall_page(wf_scope *s, const wf_store *store, const char *url)
{
    wf_cached_page page = {.path = wf_store_path(s, store, "listings", wf_key_of(s, url))};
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

/* Failing to save it is no error. */
static void remember_page(wf_scope *s, const wf_cached_page *old, const wf_response *page)
{
    if (wf_starts_with(page->url, "file:"))
        return;
    WF_SCOPE(scratch, s);
    wf_json head = wf_json_new_document(scratch);
    wf_json_add_path(head, "url", wf_url_without_tokens(scratch, page->url));
    wf_json_add_known(head, "etag", page->etag);
    wf_json_add_known(head, "link", page->link);
    wf_json_add_text(head, "type", page->type);
    wf_json_add_count(head, "size", page->body.size);
    wf_buffer content = {0};
    wf_appendf(scratch, &content, "%s\n", wf_json_print_line(head));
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
    page->old = recall_page(s, store, request.url);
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
        remember_page(s, &page->old, &page->response);
}

enum { MOST_PAGES = 50 };

static const char simple_types[] = "application/vnd.pypi.simple.v1+json, "
                                   "application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";

static wf_request request_for(wf_scope *s, const wf_feed *feed)
{
    wf_request request = {.url = feed->url,
                          .accept = simple_types,
                          .index = feed->index.url,
                          .needs_login = feed->index.needs_login,
                          .may_be_unauthorized = feed->index.ignores_401,
                          .limit = WF_JSON_LIMIT,
                          .may_be_missing = feed->may_be_missing,
                          .is_optional = feed->is_optional};
    /* That is how S3 says that a page is not there. */
    request.may_be_forbidden = feed->may_be_forbidden || feed->index.ignores_403 ||
                               (feed->may_be_missing && feed->publisher && !feed->is_github);
    if (feed->is_github) {
        /* Numbered here rather than taken from the Link header, which a mirror would not rewrite.
         */
        request.url = wf_format(s, "%s?per_page=100&page=%u", feed->url, feed->page + 1);
        request.accept = "application/vnd.github+json";
        if (wf_starts_with(feed->url, "https://api.github.com/"))
            request.token = wf_getenv("GITHUB_TOKEN");
        request.may_be_limited = true;
    }
    return request;
}

/* The page to read, fresh or cached; or NULL. */
static const wf_response *settle(wf_scope *s, wf_feed *feed, const wf_exchange *exchange,
                                 const wf_cached_page *cached)
{
    const wf_response *answer = &exchange->response,
                      *old = cached->exists ? &cached->response : NULL;
    if (exchange->status != WHEELFIT_OK && wf_net_is_offline(feed->listing.net)) {
        feed->is_uncached = !old;
    } else if (exchange->status != WHEELFIT_OK) {
        /* The exchange goes with its round. */
        wf_fail_with(s, exchange->status, exchange->error);
        if (answer->code == 403 && feed->index.url && !feed->index.is_default && !feed->is_pinned)
            wf_add_hint(s, "uv's first-index rule stops at a 403; if this index says that of what "
                           "it lacks, give it ignore-error-codes = [403] in uv.toml");
        feed->failure = wf_error_save(s);
    } else if (answer->outcome == WF_RATE_LIMITED) {
        wf_set_error(s, "%s is rate-limited for %s%s", feed->url,
                     wf_duration_text(s, answer->retry_after),
                     exchange->request.token ? "" : " (set GITHUB_TOKEN for a higher limit)");
        if (old && !feed->page)
            wf_warn(s, "%s; using the cached listing", wf_error_message(s));
        feed->is_rate_limited = !old;
        feed->failure = old ? NULL : wf_error_save(s);
    } else if (answer->outcome == WF_MISSING) {
        wf_remove(cached->path);
        if (answer->code == 403 && feed->may_be_forbidden && !feed->index.ignores_403) {
            feed->had_login = answer->had_login;
            wf_set_error(s, "%s answered 403: it lacks %s, or %s", feed->index.url,
                         feed->listing.name,
                         feed->had_login ? "refuses your login" : "wants a login");
            feed->refusal = wf_error_save(s);
            if (feed->had_login)
                wf_warn(s, "%s", feed->refusal->message);
        }
        return NULL;
    } else if (answer->outcome != WF_UNCHANGED) {
        return answer;
    }
    return old;
}

static int take_page(wf_scope *s, wf_feed *feed, const wf_exchange *exchange,
                     const wf_cached_page *cached)
{
    if (exchange->status != WHEELFIT_OK && exchange->status != WHEELFIT_NETWORK)
        return wf_fail_with(s, exchange->status, exchange->error);
    const wf_response *page = settle(s, feed, exchange, cached);
    feed->is_done = !page || !feed->is_github || ++feed->page == MOST_PAGES ||
                    !wf_after(page->link, "rel=\"next\"");
    if (!page)
        return WHEELFIT_OK;
    feed->has_page = true;
    if (wf_list_page(s, &feed->listing, feed->url, page, feed->is_github) != WHEELFIT_OK)
        feed->failure = wf_error_save(s);
    else if (page == &exchange->response)
        remember_page(s, cached, page);
    return WHEELFIT_OK;
}

/* Reads one more page of every feed that has one. */
static int read_round(wf_scope *s, bool *is_over, wf_feeds *feeds, wf_net *net,
                      const wf_store *store)
{
    WF_SCOPE(scratch, s);
    wf_exchange *exchanges = wf_alloc(scratch, feeds->count * sizeof *exchanges);
    wf_cached_page *cached = wf_alloc(scratch, feeds->count * sizeof *cached);
    size_t count = 0;
    WF_EACH (feed, *feeds) {
        if (feed->is_done)
            continue;
        exchanges[count].request = request_for(scratch, feed);
        cached[count] = recall_page(scratch, store, exchanges[count].request.url);
        exchanges[count].request.etag = cached[count].response.etag;
        count++;
    }
    *is_over = count == 0;
    WF_TRY(wf_net_get_all(scratch, exchanges, count, net));
    count = 0;
    WF_EACH (feed, *feeds) {
        if (feed->is_done)
            continue;
        WF_TRY(take_page(s, feed, &exchanges[count], &cached[count]));
        count++;
    }
    return WHEELFIT_OK;
}

/* pip's --find-links takes a folder and a single file too. */
static bool read_without_fetching(wf_scope *s, wf_feed *feed)
{
    const char *path = wf_url_local_path(s, feed->url);
    if (path && wf_is_folder(path) && !wf_ends_with(feed->url, "/")) {
        wf_list_folder(s, &feed->listing, path);
        return true;
    }
    return wf_listing_add(s, &feed->listing, feed->url, feed->url) ||
           wf_ends_with(feed->url, ".whl");
}

int wf_feeds_read(wf_scope *s, wf_feeds *feeds, wf_net *net, const wf_store *store)
{
    WF_EACH (feed, *feeds)
        feed->is_done = read_without_fetching(s, feed);
    for (bool is_over = false; !is_over;)
        WF_TRY(read_round(s, &is_over, feeds, net, store));
    WF_EACH (feed, *feeds)
        wf_listing_warn(s, &feed->listing, feed->url);
    return WHEELFIT_OK;
}

int wf_feed_guess(wf_scope *s, wf_feed *feed, const wf_host *host, const wf_strings *versions)
{
    WF_LIST(wf_exchange) tries = {0};
    WF_EACH (version, *versions) {
        const char *url =
            wf_publisher_guess(s, feed->publisher, host, wf_version_parse(s, *version));
        if (url)
            WF_PUSH(s, &tries,
                    (wf_exchange){.request = {.url = url, .range = "0-0", .may_be_missing = true}});
    }
    WF_TRY(wf_net_get_all(s, tries.items, tries.count, feed->listing.net));
    WF_EACH (try, tries)
        if (try->status == WHEELFIT_OK && try->response.outcome != WF_MISSING)
            wf_listing_add(s, &feed->listing, try->request.url, try->request.url);
    return WHEELFIT_OK;
}
