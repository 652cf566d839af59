/* The user's indexes as feeds, and the installer's rule for which count. */
#include "base/path.h"
#include "catalog/feed.h"
#include "net/url.h"

/* The user's own indexes rank after JSON indexes, and before every built-in publisher. */
enum { FIRST_OWN_ORDER = 2, LAST_OWN_ORDER = 9 };

/* uv knows that this server says 403 for a package that it lacks. */
static bool is_pytorch(wf_scope *s, const char *url)
{
    return wf_ends_with(wf_url_origin(s, url), ".pytorch.org/");
}

static wf_feed feed_of(wf_scope *s, const wf_index *index, const wf_listing *listing,
                       const char *pypi)
{
    const char *path = wf_url_local_path(s, index->url);
    wf_feed feed = {.url = wf_format(s, "%s/", wf_path_join(s, index->url, listing->name)),
                    .listing = *listing,
                    .may_be_missing = true,
                    .index = *index};
    if (index->is_flat)
        feed.url = path ? wf_url_from_location(s, path) : index->url;
    feed.index.ignores_403 |= is_pytorch(s, index->url);
    feed.index.is_mirror |= wf_starts_with(index->url, pypi);
    return feed;
}

wf_feeds wf_index_feeds(wf_scope *s, const wf_pip_sources *sources, wf_index_strategy strategy,
                        const wf_listing *listing, const char *pypi)
{
    wf_feeds feeds = {0};
    wf_strings urls = sources->extra_index_urls;
    const wf_index_pin *pin = WF_FIRST(each, sources->pins, wf_equal(each->package, listing->name));
    if (pin) {
        WF_PUSH(s, &feeds, feed_of(s, &pin->index, listing, pypi));
        feeds.items[0].index.is_default = false;
        feeds.items[0].is_pinned = true;
        return feeds;
    }
    if (sources->index_url)
        wf_strings_add_once(s, &urls, sources->index_url);
    WF_EACH (url, urls) {
        const wf_index *known =
            WF_FIRST(each, sources->described, !each->is_explicit && wf_equal(each->url, *url));
        wf_feed feed = feed_of(s, known ? known : &(wf_index){.url = *url}, listing, pypi);
        feed.index.is_default = !wf_strings_have(&sources->extra_index_urls, *url);
        /* Only under first-index does an installer stop at a 403. */
        feed.may_be_forbidden =
            (strategy != WF_FIRST_INDEX || feed.index.is_pips) && !feed.index.is_default;
        if (!feed.index.is_mirror && (strategy != WF_BEST_MATCH || known))
            feed.listing.order = (unsigned)WF_MIN(FIRST_OWN_ORDER + feeds.count, LAST_OWN_ORDER);
        WF_PUSH(s, &feeds, feed);
    }
    return feeds;
}

bool wf_index_ends_search(const wf_feed *feed, wf_index_strategy strategy,
                          const wf_specifier *wanted)
{
    /* An index that is down or refuses us may be the one that has the name. */
    if (feed->is_pinned || feed->failure)
        return true;
    if (strategy == WF_FIRST_MATCH)
        return WF_ANY(file, feed->listing.found,
                      wf_specifier_allows(wanted, (*file)->file.version));
    /* A project's page claims the name even when it is empty. */
    return feed->listing.found.count || (feed->has_page && !feed->index.is_flat);
}

bool wf_index_admits(const wf_feed *feed, const wf_version *version)
{
    /* A main index may be a copy of PyPI, which has an sdist where a publisher has the wheels. */
    return feed->index.is_mirror ||
           (feed->index.is_default &&
            WF_ANY(file, feed->listing.found, wf_candidate_is_of(*file, version)));
}
