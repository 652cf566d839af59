#include "catalog/feed.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/units.h"
#include "net/url.h"

/* A cached page is a line of JSON and then its body, dated when the server last vouched for it. */
static wf_cached_page recall_page(wf_scope *s, const wf_store *store, const char *url)
{
    wf_cached_page page = {.path = wf_store_path(s, store, "listings", wf_key_of(s, url))};
    wf_bytes content;
    if (!wf_is_file(page.path) ||
        wf_file_read(s, &content, page.path, 2 * WF_JSON_LIMIT) != WHEELFIT_OK)
        return page;
    size_t length = strcspn(content.data, "\n");
    const cJSON *head = wf_json_peek_text(s, wf_copy_bytes(s, content.data, length));
    page.exists = length < content.size && wf_json_check_format(s, head) == WHEELFIT_OK &&
                  wf_json_text(head, "url") &&
                  wf_json_count(head, "size") == content.size - length - 1;
    if (!page.exists)
        return page;
    page.response = (wf_response){.body = {content.data + length + 1, content.size - length - 1},
                                  .url = wf_json_text(head, "url"),
                                  .code = 200,
                                  .etag = wf_json_text(head, "etag"),
                                  .link = wf_json_text(head, "link"),
                                  .type = wf_json_text(head, "type")};
    page.server = wf_json_text(head, "server");
    return page;
}

/* Failing to save a page is no error. */
static void remember_page(wf_scope *s, const wf_cached_page *old, const wf_response *page)
{
    if (wf_starts_with(page->url, "file:"))
        return;
    WF_SCOPE(scratch, s);
    wf_json head = wf_json_new_document(scratch);
    wf_json_add_path(head, "url", wf_url_without_tokens(scratch, page->url));
    wf_json_add_known(head, "server", old->server);
    wf_json_add_known(head, "etag", page->etag);
    wf_json_add_known(head, "link", page->link);
    wf_json_add_known(head, "type", page->type);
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
    bool is_old_good = status == WHEELFIT_OK ? page->response.outcome == WF_UNCHANGED
                                             : wf_net_is_offline(net, request.url);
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
    /* S3 answers 403 for a page that is not there. */
    request.may_be_forbidden = feed->may_be_forbidden || feed->index.ignores_403 ||
                               (feed->may_be_missing && feed->publisher && !feed->is_github);
    if (feed->is_github) {
        /* Pages are numbered here, since a mirror would not rewrite the Link header. */
        request.url = wf_format(s, "%s?per_page=100&page=%u", feed->url, feed->page + 1);
        request.accept = "application/vnd.github+json";
        if (wf_starts_with(feed->url, "https://api.github.com/") && !feed->is_anonymous)
            request.token = wf_getenv("GITHUB_TOKEN");
        request.may_be_limited = true;
    }
    return request;
}

/* A publisher's listing that is down need not stop an install. The current error says why. */
static void plan_fallback(wf_scope *s, wf_feed *feed, const wf_response *old, bool has_answered)
{
    feed->may_guess = !old && has_answered && feed->publisher && feed->publisher->guess;
    if (old && !feed->page)
        wf_warn(s, "%s; using the cached listing", wf_error_message(s));
    else if (feed->may_guess)
        wf_warn(s, "%s; trying the URLs that its files usually have", wf_error_message(s));
}

static void note_failure(wf_scope *s, wf_feed *feed, const wf_exchange *exchange,
                         const wf_response *old)
{
    /* The error is copied, since the exchange is freed at the end of its round. */
    wf_fail_with(s, exchange->status, exchange->error);
    if (exchange->response.code == 403 && feed->index.url && !feed->index.is_default &&
        !feed->is_pinned)
        wf_add_hint(s, "uv's first-index rule stops at a 403; if this index answers 403 for "
                       "packages that it lacks, give it ignore-error-codes = [403] in uv.toml");
    feed->failure = wf_error_save(s);
    if (feed->publisher)
        plan_fallback(s, feed, old, exchange->response.code);
}

static void note_missing(wf_scope *s, wf_feed *feed, const wf_response *answer,
                         const wf_cached_page *cached)
{
    wf_remove(cached->path);
    if (feed->publisher && !feed->is_github)
        remember_page(s, cached, &(wf_response){.body = {"", 0}, .url = feed->url});
    if (answer->code == 403 && feed->may_be_forbidden && !feed->index.ignores_403) {
        feed->had_login = answer->had_login;
        wf_set_error(s, "%s answered 403: it lacks %s, or %s", feed->index.url, feed->listing.name,
                     feed->had_login ? "refuses your login" : "wants a login");
        feed->refusal = wf_error_save(s);
        if (feed->had_login)
            wf_warn(s, "%s", feed->refusal->message);
    }
}

/* Returns the server's page, the cached one, or NULL if there is none to read. */
static const wf_response *choose_page(wf_scope *s, wf_feed *feed, const wf_exchange *exchange,
                                      const wf_cached_page *cached)
{
    const wf_response *answer = &exchange->response,
                      *old = cached->exists ? &cached->response : NULL;
    if (exchange->status != WHEELFIT_OK && wf_net_settings_of(feed->listing.net)->offline) {
        feed->is_uncached = !old;
    } else if (exchange->status != WHEELFIT_OK) {
        note_failure(s, feed, exchange, old);
        /* The user's own index may have withdrawn a file, or our login. */
        return feed->publisher ? old : NULL;
    } else if (answer->outcome == WF_RATE_LIMITED) {
        wf_set_error(s, "%s is rate-limited for %s%s", feed->url,
                     wf_duration_text(s, answer->retry_after),
                     exchange->request.token ? "" : " (set GITHUB_TOKEN for a higher limit)");
        plan_fallback(s, feed, old, true);
        feed->failure = old ? NULL : wf_error_save(s);
    } else if (answer->code == 403 && feed->publisher && old && old->body.size) {
        /* A page that was there is more likely refused than gone. */
        wf_set_error(s, "%s answered 403", feed->url);
        plan_fallback(s, feed, old, true);
    } else if (answer->outcome == WF_MISSING) {
        note_missing(s, feed, answer, cached);
        return NULL;
    } else if (answer->outcome != WF_UNCHANGED) {
        return answer;
    } else if (old && feed->may_be_recalled && !cached->is_fresh) {
        remember_page(s, cached, old);
    }
    return old;
}

static int take_page(wf_scope *s, wf_feed *feed, const wf_exchange *exchange,
                     const wf_cached_page *cached)
{
    if (exchange->status != WHEELFIT_OK && exchange->status != WHEELFIT_NETWORK)
        return wf_fail_with(s, exchange->status, exchange->error);
    if (exchange->response.code == 401 && exchange->request.token) {
        wf_warn(s, "GitHub refuses GITHUB_TOKEN, so going on without it");
        feed->is_anonymous = true;
        return WHEELFIT_OK;
    }
    const wf_response *page = choose_page(s, feed, exchange, cached);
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

static wf_cached_page recall_for(wf_scope *s, const wf_feed *feed, const wf_store *store,
                                 const char *url)
{
    wf_cached_page page = recall_page(s, store, url);
    const char *server =
        wf_key_of(s, wf_url_strip_credentials(s, NULL, wf_net_reveal(s, feed->listing.net, url)));
    /* A page that is dated in the future has a huge age. */
    uint64_t age = wf_os_time() / WF_SECOND - wf_stat(page.path).modified / WF_SECOND;
    page.is_fresh = feed->may_be_recalled && page.exists && wf_equal(page.server, server) &&
                    age < WF_FRESH_SECONDS;
    page.server = server;
    return page;
}

/* Reads one more page of every feed that has one. */
static int read_round(wf_scope *s, bool *is_over, wf_feeds *feeds, wf_net *net,
                      const wf_store *store)
{
    WF_SCOPE(scratch, s);
    wf_exchange *exchanges = wf_alloc(scratch, feeds->count * sizeof *exchanges);
    wf_cached_page *cached = wf_alloc(scratch, feeds->count * sizeof *cached);
    WF_LIST(wf_feed *) asked = {0};
    *is_over = true;
    WF_EACH (feed, *feeds) {
        if (feed->is_done)
            continue;
        wf_request request = request_for(scratch, feed);
        wf_cached_page page = recall_for(scratch, feed, store, request.url);
        request.etag = page.response.etag;
        *is_over = false;
        feed->was_recalled |= page.is_fresh;
        if (page.is_fresh) {
            WF_TRY(
                take_page(s, feed, &(wf_exchange){.response = {.outcome = WF_UNCHANGED}}, &page));
            continue;
        }
        exchanges[asked.count].request = request;
        cached[asked.count] = page;
        WF_PUSH(scratch, &asked, feed);
    }
    WF_TRY(wf_net_get_all(scratch, exchanges, asked.count, net));
    for (size_t i = 0; i < asked.count; i++)
        WF_TRY(take_page(s, asked.items[i], &exchanges[i], &cached[i]));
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
    /* PyPI has many an old file with an odd name. */
    WF_EACH (feed, *feeds)
        if (!wf_starts_with(feed->url, "https://pypi.org/"))
            wf_listing_warn(s, &feed->listing, feed->url);
    return WHEELFIT_OK;
}

int wf_feed_guess(wf_scope *s, wf_feed *feed, const wf_host *host, const wf_strings *versions)
{
    WF_LIST(wf_exchange) tries = {0};
    WF_EACH (version, *versions)
        WF_EACH (url, wf_publisher_guesses(s, feed->publisher, host, wf_version_parse(s, *version)))
            WF_PUSH(
                s, &tries,
                (wf_exchange){.request = {.url = *url, .range = "0-0", .may_be_missing = true}});
    WF_TRY(wf_net_get_all(s, tries.items, tries.count, feed->listing.net));
    WF_EACH (try, tries)
        if (try->status == WHEELFIT_OK && try->response.outcome != WF_MISSING)
            wf_listing_add(s, &feed->listing, try->request.url, try->request.url);
    return WHEELFIT_OK;
}
