/* The files of one package, from every source that the catalog admits. */

#include "base/file.h"
#include "catalog/conda.h"
#include "catalog/state.h"

#include <limits.h>

enum { MOST_GUESSES = 6 };

/* Needs come from the label, overruled by the publisher's rules, the recipe and the listing. */
static void complete_needs(wf_scope *s, wf_label_cache *labels, const wf_catalog *catalog,
                           wf_candidate *file)
{
    if (!file->file.is_wheel || file->needs.tags)
        return;
    wf_needs stated = file->needs;
    file->needs = wf_publishers_needs(s, labels, &catalog->publishers, file);
    wf_recipe_widen(s, &file->needs, wf_catalog_recipe(catalog, file->file.name),
                    file->file.version);
    wf_needs_overlay(&file->needs, &stated);
}

static void add_files(wf_scope *s, wf_candidates *all, const wf_catalog *catalog,
                      const wf_candidates *more)
{
    wf_label_cache labels = {0};
    WF_EACH (file, *more) {
        complete_needs(s, &labels, catalog, *file);
        WF_PUSH(s, all, *file);
    }
}

/* An sdist that cannot be built stays listed, since it shows a release and names its repository. */
static void apply_recipe_sources(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog,
                                 const wf_recipe *recipe)
{
    WF_EACH (file, lookup->files)
        (*file)->is_unbuildable = !(*file)->file.is_wheel &&
                                  wf_starts_with((*file)->url, catalog->pypi->files.items[0]) &&
                                  !wf_specifier_allows(recipe->sdists, (*file)->file.version);
    WF_EACH (source, recipe->sources) {
        const char *url = wf_net_adopt(catalog->net, source->url);
        WF_PUSH(s, &lookup->files,
                WF_MAKE(s, wf_candidate, url, url, {recipe->name, .version = source->version},
                        .publisher = "recipe", .order = UINT_MAX));
    }
}

static const char *project_page(wf_scope *s, const char *index_url, const char *name)
{
    return wf_format(s, "%s/", wf_path_join(s, index_url, name));
}

/* Adds the pages of links, and returns the indexes. */
static wf_feeds add_pip_feeds(wf_scope *s, wf_feeds *feeds, const wf_catalog *catalog,
                              const char *name)
{
    const wf_pip_sources *sources = &catalog->sources;
    wf_listing listing = {catalog->net, name, catalog->pypi->name, .order = catalog->pypi->order};
    wf_feeds indexes = wf_index_feeds(s, sources, catalog->settings.strategy, &listing,
                                      catalog->pypi->urls.items[0]);
    /* Whoever uploads to an index of their own expects to install from it at once. */
    WF_EACH (index, indexes)
        index->may_be_recalled =
            !catalog->settings.refresh && wf_starts_with(index->url, catalog->pypi->urls.items[0]);
    if (indexes.count && indexes.items[0].is_pinned)
        return indexes;
    WF_EACH (url, sources->find_links) {
        /* A final slash would make it a project's page. */
        const char *path = wf_url_local_path(s, *url);
        WF_PUSH(s, feeds,
                (wf_feed){.url = path ? wf_url_from_location(s, path) : *url,
                          .listing = listing,
                          .is_links = true,
                          .may_be_missing = path});
    }
    return indexes;
}

static bool has_named(const wf_catalog *catalog, const char *publisher)
{
    return wf_strings_have(&catalog->settings.trust, publisher) ||
           wf_strings_have(&catalog->settings.only, publisher);
}

/* Only a publisher that the user has named hears of packages that it is not known for. */
static bool is_asked(const wf_catalog *catalog, const wf_publisher *publisher, const char *name,
                     bool trusted)
{
    const wf_catalog_settings *settings = &catalog->settings;
    bool is_trusted = wf_strings_have(&settings->trust, publisher->name);
    return !settings->no_default_index && (is_trusted || !publisher->is_community) == trusted &&
           (has_named(catalog, publisher->name) || (!settings->only.count && !settings->no_index &&
                                                    wf_strings_have(&publisher->packages, name)));
}

static void add_publisher_feeds(wf_scope *s, wf_feeds *feeds, const wf_catalog *catalog,
                                const char *name, bool trusted)
{
    const wf_catalog_settings *settings = &catalog->settings;
    WF_EACH (publisher, catalog->publishers) {
        if (publisher == catalog->pypi || publisher->kind == WF_LISTING_CONDA ||
            !is_asked(catalog, publisher, name, trusted))
            continue;
        wf_feed feed = {.listing = {catalog->net, name, publisher->name, .order = publisher->order},
                        .publisher = publisher,
                        .is_github = publisher->kind == WF_LISTING_GITHUB,
                        .may_be_missing = true,
                        .is_optional = !trusted,
                        .may_be_recalled = !settings->refresh};
        WF_EACH (url, wf_publisher_listings(s, publisher, settings->host)) {
            feed.url = publisher->kind == WF_LISTING_SIMPLE ? project_page(s, *url, name) : *url;
            WF_PUSH(s, feeds, feed);
        }
    }
}

const char *wf_catalog_unasked_publisher(const wf_catalog *catalog, const char *name)
{
    const wf_catalog_settings *settings = &catalog->settings;
    WF_EACH (publisher, catalog->publishers) {
        bool is_left_out = settings->only.count && !has_named(catalog, publisher->name);
        if (!publisher->is_community && wf_strings_have(&publisher->packages, name) &&
            (is_left_out || settings->no_default_index))
            return publisher->name;
    }
    return NULL;
}

static int by_newest(const void *a, const void *b)
{
    return wf_version_compare((*(wf_candidate *const *)b)->file.version,
                              (*(wf_candidate *const *)a)->file.version);
}

/* Returns the version that is asked for, and the newest ones that other sources list. */
static wf_strings likely_versions(wf_scope *s, const wf_lookup *lookup, const wf_specifier *wanted)
{
    wf_strings versions = {0};
    wf_candidates files =
        WF_FILTER(s, file, lookup->files, wf_specifier_allows(wanted, (*file)->file.version));
    const wf_clause *pin = wf_specifier_pin(wanted);
    if (pin && !pin->wildcard)
        WF_PUSH(s, &versions, pin->version->text);
    WF_SORT(files, by_newest);
    WF_EACH (file, files)
        if (versions.count < MOST_GUESSES)
            wf_strings_add_once(s, &versions, wf_version_public_text(s, (*file)->file.version));
    return versions;
}

static int add_recipe_index(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog,
                            const wf_recipe *recipe)
{
    wf_listing listing = {catalog->net, recipe->name, "recipe's index", .order = 1};
    wf_public_keys keys = {0};
    WF_TRY(wf_public_keys_read(s, &keys, &recipe->keys));
    int status = wf_named_index_read(s, &listing, NULL, wf_net_adopt(catalog->net, recipe->index),
                                     &keys, catalog->settings.store);
    add_files(s, &lookup->files, catalog, &listing.found);
    /* One source being down is no reason not to look at the others. */
    if (status == WHEELFIT_NETWORK)
        WF_PUSH(s, &lookup->unreachable, wf_error_save(s));
    return status == WHEELFIT_NETWORK ? WHEELFIT_OK : status;
}

static wf_candidates files_of(wf_scope *s, const wf_candidates *all, const char *name)
{
    return WF_FILTER(s, file, *all, wf_equal((*file)->file.name, name));
}

static int read_once(wf_scope *s, wf_feeds *feeds, const wf_catalog *catalog)
{
    wf_scope *lasting = catalog->scope;
    wf_feeds fresh = {0};
    WF_LIST(wf_feed *) known = {0}, places = {0};
    WF_EACH (feed, *feeds) {
        /* A folder or a page of links has every project's files, and is read once for them all. */
        const char *name = feed->index.is_flat || feed->is_links ? NULL : feed->listing.name;
        const char *key = wf_format(s, "%s %d %s %s", wf_either(name, ""), feed->is_pinned,
                                    feed->listing.publisher, feed->url);
        wf_feed *place =
            wf_table_at(lasting, &(bool){false}, catalog->feeds, wf_bytes_of(key), sizeof *place);
        WF_PUSH(s, &known, place);
        if (place->url)
            continue;
        wf_feed unread = *feed;
        unread.url = wf_copy(lasting, feed->url);
        unread.listing.name = name ? wf_copy(lasting, name) : NULL;
        WF_PUSH(s, &fresh, unread);
        WF_PUSH(s, &places, place);
    }
    WF_TRY(wf_feeds_read(lasting, &fresh, catalog->net, catalog->settings.store));
    for (size_t i = 0; i < places.count; i++)
        *places.items[i] = fresh.items[i];
    for (size_t i = 0; i < feeds->count; i++) {
        wf_feed *feed = &feeds->items[i];
        const char *name = feed->listing.name;
        *feed = *known.items[i];
        if (feed->listing.name)
            continue;
        feed->listing.name = name;
        feed->listing.found = files_of(s, &feed->listing.found, name);
    }
    return WHEELFIT_OK;
}

/*
 * Adds the indexes that count. Unless all compete they are read in turn, so that a public one does
 * not hear of a private name. `owner` is set if an index of the user's own ended the search.
 */
static int search_indexes(wf_scope *s, wf_feeds *feeds, wf_feed *owner, const wf_catalog *catalog,
                          wf_feeds indexes, const wf_specifier *wanted)
{
    wf_index_strategy strategy = catalog->settings.strategy;
    WF_EACH (index, indexes) {
        bool is_last_resort = index->index.is_mirror && index->index.is_default;
        bool may_end = index->is_pinned || (strategy != WF_BEST_MATCH && !is_last_resort);
        if (may_end)
            WF_TRY(read_once(s, WF_ONLY(wf_feeds, *index), catalog));
        WF_PUSH(s, feeds, *index);
        if (may_end && wf_index_ends_search(index, strategy, wanted)) {
            *owner = index->index.is_mirror ? (wf_feed){0} : *index;
            break;
        }
    }
    return WHEELFIT_OK;
}

/* Drops public files, from `first` on, that `owner` shuts out. A named publisher's stay. */
static void keep_admitted(wf_scope *s, wf_lookup *lookup, size_t first, const wf_catalog *catalog,
                          const wf_feed *owner)
{
    WF_KEEP_IF(file, lookup->files,
               file < lookup->files.items + first ||
                   wf_equal((*file)->publisher, catalog->pypi->name) ||
                   has_named(catalog, (*file)->publisher) ||
                   wf_index_admits(owner, (*file)->file.version));
    lookup->is_private = !owner->index.is_default;
    wf_detail(s, "%s decides which versions of %s there are", owner->index.url,
              owner->listing.name);
}

/* With nothing found, a 403 that was passed over may be the reason. */
static void show_refusals(wf_scope *s, wf_lookup *lookup, const wf_feeds *feeds)
{
    WF_EACH (feed, *feeds)
        if (feed->refusal && feed->had_login)
            WF_PUSH(s, &lookup->unreachable, feed->refusal);
        else if (feed->refusal)
            wf_warn(s, "%s", feed->refusal->message);
}

wf_candidates wf_catalog_locked(wf_scope *s, const wf_catalog *catalog, const char *name)
{
    return files_of(s, &catalog->locked, name);
}

static const wf_listing_address *address_of(wf_scope *s, const wf_feed *feed)
{
    const wf_index *index = &feed->index;
    if (!index->url || index->is_flat)
        return WF_MAKE(s, wf_listing_address, feed->publisher ? WF_BY_PUBLISHER : WF_BY_LINKS,
                       .url = wf_copy(s, feed->url));
    wf_listed_by kind =
        index->is_default || index->is_mirror ? WF_BY_MAIN_INDEX : WF_BY_EXTRA_INDEX;
    return WF_MAKE(s, wf_listing_address, kind, .url = wf_copy(s, index->url));
}

static int add_feeds(wf_scope *s, wf_lookup *lookup, wf_feeds *feeds, const wf_catalog *catalog,
                     const wf_specifier *wanted)
{
    WF_TRY(read_once(s, feeds, catalog));
    WF_EACH (feed, *feeds) {
        if (feed->may_guess) {
            wf_strings versions = likely_versions(s, lookup, wanted);
            WF_TRY(wf_feed_guess(s, feed, catalog->settings.host, &versions));
        }
        add_files(catalog->scope, &lookup->files, catalog, &feed->listing.found);
        if (feed->failure)
            WF_PUSH(s, &lookup->unreachable, feed->failure);
        const wf_listing_address *address = address_of(catalog->scope, feed);
        WF_EACH (file, feed->listing.found) {
            (*file)->may_be_recalled = feed->may_be_recalled;
            (*file)->listed_at = address;
        }
        lookup->lacks_cached |= feed->is_uncached;
        lookup->was_recalled |= feed->was_recalled;
    }
    return WHEELFIT_OK;
}

/* An sdist is public if it is from PyPI, or if PyPI lists the same bytes. */
static int is_public(wf_scope *s, bool *result, const wf_catalog *catalog,
                     const wf_candidate *sdist)
{
    const wf_publisher *pypi = catalog->pypi;
    wf_feed feed = {
        .url = project_page(s, pypi->urls.items[0], sdist->file.name),
        .listing = {.net = catalog->net, .name = sdist->file.name, .publisher = pypi->name},
        .may_be_missing = true,
        .is_optional = true,
        .may_be_recalled = true};
    if ((*result = wf_starts_with(sdist->url, pypi->files.items[0])) || !sdist->sha256)
        return WHEELFIT_OK;
    WF_TRY(read_once(s, WF_ONLY(wf_feeds, feed), catalog));
    *result = WF_ANY(file, feed.listing.found, wf_equal((*file)->sha256, sdist->sha256));
    return WHEELFIT_OK;
}

/* The user's own JSON indexes, which are in the lookup, may stand in for a private sdist too. */
static int find_locked(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog,
                       const wf_candidates *locked)
{
    const wf_candidate *first = locked->items[0];
    const wf_recipe *recipe = wf_catalog_recipe(catalog, first->file.name);
    bool has_wheel = WF_ANY(file, *locked, (*file)->file.is_wheel), is_open = false;
    wf_feeds feeds = {0};
    if (!has_wheel)
        add_publisher_feeds(s, &feeds, catalog, first->file.name, true);
    if (feeds.count || (!has_wheel && recipe && recipe->index))
        WF_TRY(is_public(s, &is_open, catalog, first));
    if (is_open && recipe && recipe->index)
        WF_TRY(add_recipe_index(s, lookup, catalog, recipe));
    if (is_open)
        WF_TRY(add_feeds(s, lookup, &feeds, catalog,
                         wf_specifier_parse(s, wf_format(s, "==%s", first->file.version->text))));
    WF_KEEP_IF(file, lookup->files,
               !has_wheel && (*file)->file.is_wheel &&
                   wf_candidate_is_of(*file, first->file.version));
    add_files(s, &lookup->files, catalog, locked);
    lookup->is_private = lookup->is_locked = true;
    return WHEELFIT_OK;
}

int wf_catalog_find(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog, const char *name,
                    const wf_specifier *wanted)
{
    const wf_recipe *recipe = wf_catalog_recipe(catalog, name);
    wf_feeds feeds = {0};
    wf_candidates indexed = files_of(s, &catalog->indexed, name),
                  locked = wf_catalog_locked(s, catalog, name);
    *lookup = (wf_lookup){0};
    add_files(s, &lookup->files, catalog, &indexed);
    if (locked.count)
        return find_locked(s, lookup, catalog, &locked);
    size_t own = lookup->files.count;
    wf_feed owner = {0};
    wf_feeds indexes = add_pip_feeds(s, &feeds, catalog, name);
    WF_TRY(search_indexes(s, &feeds, &owner, catalog, indexes, wanted));
    bool is_closed = owner.url && !owner.index.is_default;
    if (recipe && recipe->index && !is_closed)
        WF_TRY(add_recipe_index(s, lookup, catalog, recipe));

    add_publisher_feeds(s, &feeds, catalog, name, true);
    WF_KEEP_IF(feed, feeds,
               !is_closed || !feed->publisher || has_named(catalog, feed->publisher->name));
    WF_TRY(add_feeds(s, lookup, &feeds, catalog, wanted));
    if (recipe)
        apply_recipe_sources(s, lookup, catalog, recipe);
    if (owner.url)
        keep_admitted(s, lookup, own, catalog, &owner);
    if (!lookup->files.count)
        show_refusals(s, lookup, &feeds);
    return WHEELFIT_OK;
}

static void note_unlisted(wf_scope *s, wf_lookup *lookup, const wf_publisher *publisher,
                          const char *cause)
{
    wf_detail(s, "Passing over %s: %s", publisher->name, cause);
    wf_strings_add_once(s, &lookup->unlisted, publisher->name);
}

int wf_catalog_find_untrusted(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog,
                              const char *name)
{
    wf_feeds feeds = {0};
    lookup->has_untrusted = true;
    if (lookup->is_private)
        return WHEELFIT_OK;
    add_publisher_feeds(s, &feeds, catalog, name, false);
    WF_TRY(wf_feeds_read(s, &feeds, catalog->net, catalog->settings.store));
    WF_EACH (feed, feeds) {
        if (feed->failure && !feed->has_page)
            note_unlisted(s, lookup, feed->publisher, feed->failure->message);
        WF_KEEP_IF(file, feed->listing.found, (*file)->file.is_wheel);
        WF_EACH (file, feed->listing.found)
            (*file)->is_untrusted = true;
        add_files(s, &lookup->files, catalog, &feed->listing.found);
    }
    return WHEELFIT_OK;
}

int wf_catalog_find_conda(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog,
                          const char *name)
{
    bool trusted = !lookup->has_untrusted;
    WF_EACH (publisher, catalog->publishers) {
        if (publisher->kind != WF_LISTING_CONDA || lookup->is_locked ||
            !is_asked(catalog, publisher, name, trusted) ||
            (lookup->is_private && !has_named(catalog, publisher->name)))
            continue;
        wf_listing listing = {catalog->net, wf_copy(s, name), publisher->name,
                              .order = publisher->order};
        bool is_uncached = false;
        int status = wf_conda_list(s, &listing, &is_uncached, catalog->settings.store, publisher,
                                   catalog->settings.host, trusted, catalog->settings.refresh);
        if (status != WHEELFIT_OK && !trusted)
            note_unlisted(s, lookup, publisher, wf_error_message(s));
        else if (status == WHEELFIT_NETWORK)
            WF_PUSH(s, &lookup->unreachable, wf_error_save(s));
        else
            WF_TRY(status);
        lookup->lacks_cached |= trusted && is_uncached;
        WF_EACH (file, listing.found) {
            wf_needs ruled =
                wf_publishers_needs(s, &(wf_label_cache){0}, &catalog->publishers, *file);
            wf_needs_overlay(&ruled, &(*file)->needs);
            (*file)->needs = ruled;
            (*file)->is_untrusted = !trusted;
            WF_PUSH(s, &lookup->files, *file);
        }
    }
    return wf_check_cancel(s);
}

int wf_catalog_list_index(wf_scope *s, wf_candidates *files, const wf_catalog *catalog,
                          const char *url)
{
    wf_listing listing = {.net = catalog->net, .publisher = "direct", .found = *files};
    WF_TRY(wf_named_index_read(s, &listing, &(wf_recipes){0}, url, &catalog->keys,
                               catalog->settings.store));
    *files = listing.found;
    return WHEELFIT_OK;
}

int wf_catalog_list(wf_scope *s, wf_candidates *files, const wf_catalog *catalog,
                    const char *location)
{
    const char *url = wf_net_adopt(catalog->net, wf_url_from_location(s, location)),
               *path = wf_url_local_path(s, url);
    wf_feed feed = {.url = url,
                    .listing = {.net = catalog->net, .publisher = "direct"},
                    .is_github = !path && wf_ends_with(url, "/releases")};
    if (path && !wf_exists(path))
        return wf_fail(s, WHEELFIT_USAGE, "there is no file or folder %s", path);
    if (wf_ends_with(wf_url_filename(s, url), ".json"))
        return wf_catalog_list_index(s, files, catalog, url);
    WF_TRY(wf_feeds_read(s, WF_ONLY(wf_feeds, feed), catalog->net, catalog->settings.store));
    if (feed.failure)
        return wf_fail_with(s, WHEELFIT_NETWORK, feed.failure);
    if (feed.is_uncached)
        return wf_fail(s, WHEELFIT_NETWORK, "%s is not in the cache, and --offline is set", url);
    WF_EXTEND(s, files, feed.listing.found);
    return WHEELFIT_OK;
}

wf_candidate *wf_catalog_adopt(wf_scope *s, const wf_catalog *catalog, const char *location)
{
    const char *url = wf_url_from_location(s, location);
    wf_listing listing = {.net = catalog->net, .publisher = "direct"};
    wf_candidate *file = wf_listing_add(s, &listing, url, url);
    if (file)
        complete_needs(s, &(wf_label_cache){0}, catalog, file);
    return file ? file : wf_conda_adopt(s, &catalog->publishers, wf_net_adopt(catalog->net, url));
}
