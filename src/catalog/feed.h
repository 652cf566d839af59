/* Fetching listings side by side, by way of the cache. Private to catalog/. */
#ifndef WF_CATALOG_FEED_H
#define WF_CATALOG_FEED_H

#include "catalog/listing.h"
#include "catalog/publisher.h"
#include "catalog/sources.h"
#include "store/store.h"

/* A copy of a page, for ETags, rate limits and --offline. */
typedef struct {
    const char *path;
    const char *server; /* a key of its URL after mirrors; or NULL */
    bool exists, is_fresh;
    wf_response response;
} wf_cached_page;

typedef struct {
    wf_response response;
    wf_cached_page old;
    bool is_fresh;
} wf_fetched_page;

/* The server is always asked, unless we are offline. */
int wf_page_fetch(wf_scope *s, wf_fetched_page *page, wf_net *net, const wf_store *store,
                  wf_request request);
/* Caches a page once it has proved good, so that a forgery cannot replace the last good copy. */
void wf_page_accept(wf_scope *s, const wf_fetched_page *page);

typedef struct {
    const char *url;
    wf_listing listing;
    const wf_publisher *publisher; /* NULL for a source that the user named */
    bool is_github, is_links, may_be_missing, is_optional;
    bool may_be_recalled; /* a fresh copy spares the request */
    wf_index index;       /* of the user's, if it has a URL */
    bool is_pinned, may_be_forbidden;

    const wf_error *failure; /* why the files found may not be all; or NULL */
    const wf_error *refusal; /* a 403 that was taken for a missing page; or NULL */
    bool may_guess, was_recalled, is_anonymous, is_uncached, has_page, had_login;
    unsigned page; /* the last one read */
    bool is_done;
} wf_feed;

typedef WF_LIST(wf_feed) wf_feeds;

/* A source that cannot be reached is no failure. */
int wf_feeds_read(wf_scope *s, wf_feeds *feeds, wf_net *net, const wf_store *store);

/* For a feed that is down: tries its publisher's URL pattern for each version. */
int wf_feed_guess(wf_scope *s, wf_feed *feed, const wf_host *host, const wf_strings *versions);

/* The user's indexes as feeds, and the installer's rule for which count (search.c). */

/* Returns a feed for each index that may have `listing`'s package, by priority. */
wf_feeds wf_index_feeds(wf_scope *s, const wf_pip_sources *sources, wf_index_strategy strategy,
                        const wf_listing *listing, const char *pypi);

/* Whether the indexes after this one, which has been read, are left unasked. */
bool wf_index_ends_search(const wf_feed *feed, wf_index_strategy strategy,
                          const wf_specifier *wanted);

/* Whether a public file of this version may compete with the index that ended the search. */
bool wf_index_admits(const wf_feed *feed, const wf_version *version);

#endif
