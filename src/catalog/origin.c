#include "catalog/origin.h"

#include "base/path.h"
#include "catalog/state.h"

static const char *const kind_names[] = {[WF_BY_PUBLISHER] = "publisher",
                                         [WF_BY_MAIN_INDEX] = "index",
                                         [WF_BY_EXTRA_INDEX] = "extra-index",
                                         [WF_BY_LINKS] = "find-links",
                                         [WF_BY_JSON_INDEX] = "json-index"};

void wf_listing_address_write(wf_json parent, const char *key, const wf_listing_address *address)
{
    if (!address)
        return;
    wf_json object = wf_json_add_object(parent, key);
    wf_json_add_text(object, "kind", kind_names[address->kind]);
    wf_json_add_text(object, "url", wf_url_without_tokens(parent.scope, address->url));
    if (address->keys.count)
        wf_json_add_paths(object, "keys", &address->keys);
}

const wf_listing_address *wf_listing_address_read(wf_scope *s, const cJSON *object)
{
    int kind = WF_INDEX_OF(kind_names, wf_json_text(object, "kind"));
    const char *url = wf_json_text(object, "url");
    wf_strings keys = {0};
    if (kind < 0 || !url || wf_json_read_texts(s, &keys, object, "keys") != WHEELFIT_OK)
        return NULL;
    return WF_MAKE(s, wf_listing_address, (wf_listed_by)kind, url, keys);
}

static bool is_listed_by(const wf_candidate *file, wf_listed_by kind)
{
    return file->listed_at && file->listed_at->kind == kind;
}

/* A recorded address has lost its tokens. Either may be NULL. */
static bool is_same_url(wf_scope *s, const char *a, const char *b)
{
    return a && b && wf_equal(wf_url_without_tokens(s, a), wf_url_without_tokens(s, b));
}

static bool is_listed_at(wf_scope *s, const wf_candidate *file, const wf_listing_address *address)
{
    return file->listed_at && address && is_same_url(s, file->listed_at->url, address->url);
}

static bool is_pypi(const wf_catalog *catalog, const wf_listing_address *address)
{
    return address && wf_starts_with(address->url, catalog->pypi->urls.items[0]);
}

/* PyPI and the built-in publishers all mean the same project by a name. */
static bool is_public(const wf_catalog *catalog, const wf_origin *origin)
{
    if (origin->listed_at &&
        (origin->listed_at->kind == WF_BY_PUBLISHER || is_pypi(catalog, origin->listed_at)))
        return true;
    return origin->url && wf_publisher_of(&catalog->publishers, origin->url);
}

static int read_json_index(wf_scope *s, wf_candidates *files, wf_recipes *recipes,
                           const wf_catalog *catalog, const char *name,
                           const wf_listing_address *address)
{
    wf_listing listing = {catalog->net, name, "--index", .listed_at = address, .found = *files};
    wf_public_keys keys = catalog->keys;
    if (!keys.count)
        WF_TRY(wf_public_keys_read(s, &keys, &address->keys));
    WF_TRY(wf_named_index_read(s, &listing, recipes, address->url, &keys, catalog->settings.store));
    *files = listing.found;
    return WHEELFIT_OK;
}

int wf_catalog_restore_recipe(wf_scope *s, wf_catalog *catalog, const char *name,
                              const wf_listing_address *index)
{
    const wf_recipe *present = wf_catalog_recipe(catalog, name);
    wf_recipes recipes = {0};
    if (present && present->listed_at)
        return WHEELFIT_OK;
    WF_TRY(read_json_index(catalog->scope, &(wf_candidates){0}, &recipes, catalog, name, index));
    wf_recipe *found = WF_FIRST(each, recipes, wf_equal(each->name, name));
    if (!found)
        return wf_fail(s, WHEELFIT_MISFIT, "%s no longer has it", index->url);
    found->listed_at = index;
    wf_recipes_put(catalog->scope, &catalog->recipes, found);
    return WHEELFIT_OK;
}

static bool may_be_asked(const wf_catalog *catalog, const wf_listing_address *address)
{
    const wf_catalog_settings *settings = &catalog->settings;
    if (!address || address->kind == WF_BY_PUBLISHER || is_pypi(catalog, address))
        return false;
    if (address->kind == WF_BY_LINKS || address->kind == WF_BY_JSON_INDEX)
        return true;
    return !settings->no_index && !settings->configured.no_index;
}

/* Asks the recorded address in place of the user's indexes, whether or not they still name it. */
static int ask_address(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog, const char *name,
                       const wf_specifier *wanted, const wf_listing_address *address)
{
    wf_catalog only = *catalog;
    only.sources = (wf_pip_sources){.described = catalog->sources.described};
    only.settings.no_default_index |= address->kind != WF_BY_MAIN_INDEX;
    if (address->kind == WF_BY_MAIN_INDEX)
        only.sources.index_url = address->url;
    if (address->kind == WF_BY_EXTRA_INDEX)
        WF_PUSH(s, &only.sources.pins, (wf_index_pin){name, {.url = address->url}});
    if (address->kind == WF_BY_LINKS)
        WF_PUSH(s, &only.sources.find_links, address->url);
    if (address->kind == WF_BY_JSON_INDEX &&
        !WF_ANY(url, catalog->settings.indexes,
                is_same_url(s, wf_bare_url(s, *url), address->url)) &&
        read_json_index(s, &only.indexed, NULL, catalog, name, address) != WHEELFIT_OK)
        wf_warn(s, "%s", wf_error_message(s));
    return wf_catalog_find(s, lookup, &only, name, wanted);
}

/* Whether the user has named its listing to this very command, and not only to their installer. */
static bool is_named(wf_scope *s, const wf_catalog *catalog, const wf_candidate *file)
{
    const wf_pip_sources *named = &catalog->settings.named;
    wf_strings urls = named->find_links;
    wf_strings_extend(s, &urls, named->extra_index_urls.items);
    WF_ADD(s, &urls, named->index_url);
    return WF_ANY(url, urls, is_same_url(s, wf_bare_url(s, *url), file->listed_at->url));
}

/* Whether this file shows that its listing has the project that the origin belongs to. */
static bool identifies_listing(wf_scope *s, const wf_catalog *catalog, const wf_candidate *file,
                               const wf_origin *origin)
{
    bool is_same_release = wf_candidate_is_of(file, origin->version);
    if (is_listed_at(s, file, origin->listed_at) || is_same_url(s, file->url, origin->url) ||
        (origin->sha256 && wf_equal(file->sha256, origin->sha256)))
        return true;
    /* pip and uv do not record which index they used. */
    if (!origin->url)
        return is_same_release || is_listed_by(file, WF_BY_JSON_INDEX) ||
               is_named(s, catalog, file);
    if (is_public(catalog, origin) && (is_pypi(catalog, file->listed_at) ||
                                       (is_listed_by(file, WF_BY_MAIN_INDEX) && is_same_release)))
        return true;
    /* A JSON index is the user's own list of builds, so it may stand in for the recorded one. */
    if (is_listed_by(file, WF_BY_JSON_INDEX))
        return !origin->listed_at || (is_same_release && file->file.is_wheel);
    return !origin->listed_at && is_listed_by(file, WF_BY_LINKS) &&
           wf_equal(wf_path_parent(s, file->url), wf_path_parent(s, origin->url));
}

static bool is_of_project(const wf_catalog *catalog, const wf_listing_address *address,
                          const wf_strings *urls, bool has_publishers)
{
    if (!address || address->kind == WF_BY_PUBLISHER)
        return has_publishers;
    return wf_strings_have(urls, address->url) || (has_publishers && is_pypi(catalog, address));
}

static void keep_same_project(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog,
                              const wf_origin *origin)
{
    bool has_publishers = is_public(catalog, origin);
    wf_strings urls = {0};
    WF_EACH (file, lookup->files) {
        const wf_listing_address *address = (*file)->listed_at;
        if (!address || wf_strings_have(&urls, address->url) ||
            !identifies_listing(s, catalog, *file, origin))
            continue;
        WF_PUSH(s, &urls, address->url);
        /* The publishers compete with the main index, as they did at the first install. */
        has_publishers |= address->kind == WF_BY_MAIN_INDEX || address->kind == WF_BY_PUBLISHER;
    }
    WF_KEEP_IF(file, lookup->files,
               is_of_project(catalog, (*file)->listed_at, &urls, has_publishers));
    lookup->is_private |= !has_publishers;
}

int wf_catalog_find_again(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog,
                          const char *name, const wf_specifier *wanted, const wf_origin *origin)
{
    wf_lookup recorded = {0};
    if (may_be_asked(catalog, origin->listed_at) && !is_public(catalog, origin))
        WF_TRY(ask_address(s, &recorded, catalog, name, wanted, origin->listed_at));
    if (WF_ANY(file, recorded.files, is_listed_at(s, *file, origin->listed_at)))
        *lookup = recorded;
    else
        WF_TRY(wf_catalog_find(s, lookup, catalog, name, wanted));
    keep_same_project(s, lookup, catalog, origin);
    /* The address that is down may be the only one that has the project. */
    if (!lookup->files.count && recorded.unreachable.count)
        lookup->unreachable = recorded.unreachable;
    return WHEELFIT_OK;
}
