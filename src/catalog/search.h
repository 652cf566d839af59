/* The user's indexes as feeds, and the installer's rule for which count. Private to catalog/. */
#ifndef WF_CATALOG_SEARCH_H
#define WF_CATALOG_SEARCH_H

#include "catalog/feed.h"
#include "catalog/sources.h"

/* Returns a feed for each index that may have `listing`'s package, by priority. */
wf_feeds wf_index_feeds(wf_scope *s, const wf_pip_sources *sources, wf_index_strategy strategy,
                        const wf_listing *listing, const char *pypi);

/* Whether the indexes after this one, which has been read, are left unasked. */
bool wf_index_ends_search(const wf_feed *feed, wf_index_strategy strategy,
                          const wf_specifier *wanted);

/* Whether a public file of this version may compete with the index that ended the search. */
bool wf_index_admits(const wf_feed *feed, const wf_version *version);

#endif
