/* Copies of listings, for ETags, rate limits and --offline. Private to catalog/. */
#ifndef WF_CATALOG_PAGE_CACHE_H
#define WF_CATALOG_PAGE_CACHE_H

#include "net/http.h"
#include "store/store.h"

typedef struct {
    const char *path;
    bool exists;
    wf_response response;
} wf_cached_page;

wf_cached_page wf_page_recall(wf_scope *s, const wf_store *store, const char *url);
/* Failing to save it is no error. */
void wf_page_remember(wf_scope *s, const wf_cached_page *old, const wf_response *page);

typedef struct {
    wf_response response;
    wf_cached_page old;
    bool is_fresh;
} wf_fetched_page;

/* The server is always asked, unless we are offline. */
int wf_page_fetch(wf_scope *s, wf_fetched_page *page, wf_net *net, const wf_store *store,
                  wf_request request);
/* Once it has proved good, so that a wrong page or a forgery cannot replace the last good copy. */
void wf_page_accept(wf_scope *s, const wf_fetched_page *page);

#endif
