#include "catalog/catalog.h"

#include "base/embedded.h"
#include "base/file.h"
#include "catalog/state.h"

static int load_built_in(wf_scope *s, wf_catalog *catalog)
{
    for (const wf_embedded_file *file = wf_embedded_files; file->path; file++) {
        const cJSON *document;
        bool is_recipe = wf_starts_with(file->path, "index/packages/");
        if (!is_recipe && !wf_starts_with(file->path, "index/publishers/"))
            continue;
        WF_TRY(wf_about(s, file->path, wf_json_parse_document(s, &document, file->content)));
        if (is_recipe)
            WF_TRY(wf_about(s, file->path, wf_recipes_add(s, &catalog->recipes, document)));
        else
            WF_TRY(wf_about(s, file->path, wf_publishers_add(s, &catalog->publishers, document)));
    }
    catalog->pypi = WF_FIRST(publisher, catalog->publishers, publisher->kind == WF_LISTING_PIP);
    return catalog->pypi ? WHEELFIT_OK : wf_fail(s, WHEELFIT_FAILED, "this build has no index");
}

static int check_publishers(wf_scope *s, const wf_catalog *catalog, const char *flag,
                            const wf_strings *given)
{
    wf_strings names = WF_TEXTS(s, publisher, catalog->publishers, publisher->name);
    WF_EACH (name, *given)
        if (!wf_strings_have(&names, *name))
            return wf_fail(s, WHEELFIT_USAGE, "%s: `%s` is not a publisher; they are %s", flag,
                           *name, wf_join(s, &names, ", "));
    return WHEELFIT_OK;
}

static const char *adopt_location(wf_scope *s, wf_net *net, const char *location)
{
    return wf_net_adopt(net, wf_url_from_location(s, location));
}

wf_index_pin wf_catalog_pin(wf_scope *s, wf_catalog *catalog, wf_index_pin pin)
{
    pin.index.url = adopt_location(s, catalog->net, pin.index.url);
    WF_KEEP_IF(old, catalog->sources.pins, !wf_equal(old->package, pin.package));
    if (!catalog->settings.no_index)
        WF_PUSH(s, &catalog->sources.pins, pin);
    return pin;
}

void wf_catalog_lock(wf_scope *s, wf_catalog *catalog, const wf_candidates *files)
{
    WF_EACH (file, *files) {
        (*file)->is_locked = true;
        WF_PUSH(s, &catalog->locked, *file);
    }
}

static void add_sources(wf_scope *s, wf_catalog *catalog, const wf_pip_sources *more)
{
    wf_pip_sources *sources = &catalog->sources;
    WF_EACH (url, more->find_links)
        wf_strings_add_once(s, &sources->find_links, adopt_location(s, catalog->net, *url));
    if (more->no_index || catalog->settings.no_index)
        return;
    if (more->index_url)
        sources->index_url = adopt_location(s, catalog->net, more->index_url);
    WF_EACH (url, more->extra_index_urls)
        wf_strings_add_once(s, &sources->extra_index_urls, adopt_location(s, catalog->net, *url));
    WF_EACH (pin, more->pins)
        wf_catalog_pin(s, catalog, *pin);
}

static void order_sources(wf_scope *s, wf_catalog *catalog)
{
    wf_strings ordered = {0};
    WF_EACH (location, catalog->settings.priority) {
        const char *url = wf_bare_url(s, *location);
        if (wf_strings_have(&catalog->sources.extra_index_urls, url))
            wf_strings_add_once(s, &ordered, url);
    }
    catalog->sources.extra_index_urls = ordered;
    WF_EACH (index, catalog->settings.configured.described) {
        wf_index bare = *index;
        bare.url = wf_bare_url(s, index->url);
        /* A lock may name the files of an index that is not searched, and they need its login. */
        if (index->is_explicit)
            bare.url = adopt_location(s, catalog->net, index->url);
        WF_PUSH(s, &catalog->sources.described, bare);
    }
}

static void gather_names(wf_scope *s, wf_catalog *catalog)
{
    wf_strings all = wf_catalog_recipe_names(s, catalog);
    WF_EACH (file, catalog->indexed)
        if (file == catalog->indexed.items || !wf_equal((*file)->file.name, file[-1]->file.name))
            WF_PUSH(s, &all, (*file)->file.name);
    catalog->names = wf_strings_distinct(s, all);
}

static int read_named_index(wf_scope *s, wf_catalog *catalog, const char *location, unsigned order)
{
    wf_strings keys = WF_TEXTS(s, key, catalog->settings.keys,
                               wf_is_file(*key) ? wf_path_absolute(s, *key) : *key);
    const wf_listing_address *address = WF_MAKE(s, wf_listing_address, WF_BY_JSON_INDEX,
                                                adopt_location(s, catalog->net, location), keys);
    wf_listing listing = {catalog->net, .publisher = "--index", .order = order,
                          .listed_at = address};
    wf_recipes recipes = {0};
    wf_net_name(catalog->net, address->url);
    WF_TRY(wf_named_index_read(s, &listing, &recipes, address->url, &catalog->keys,
                               catalog->settings.store));
    WF_EACH (file, listing.found) {
        wf_net_name(catalog->net, (*file)->url);
        WF_PUSH(s, &catalog->indexed, *file);
    }
    WF_EACH (recipe, recipes) {
        recipe->listed_at = address;
        wf_recipes_put(s, &catalog->recipes, recipe);
    }
    return WHEELFIT_OK;
}

int wf_catalog_open(wf_scope *s, wf_catalog **catalog, wf_net *net,
                    const wf_catalog_settings *settings)
{
    wf_catalog *c = *catalog =
        WF_MAKE(s, wf_catalog, net, *settings, .scope = s, .feeds = WF_NEW(s, wf_table));
    WF_TRY(load_built_in(s, c));
    WF_TRY(check_publishers(s, c, "--only", &settings->only));
    WF_TRY(check_publishers(s, c, "--trust", &settings->trust));
    WF_TRY(wf_about(s, "--key", wf_public_keys_read(s, &c->keys, &settings->keys)));

    if (!settings->no_default_index &&
        (!settings->only.count || wf_strings_have(&settings->only, c->pypi->name))) {
        bool has_pypi = !settings->configured.no_index && !settings->no_index &&
                        !WF_ANY(index, settings->configured.described, index->is_default);
        c->sources.index_url = has_pypi ? c->pypi->urls.items[0] : NULL;
        add_sources(s, c, &settings->configured);
    }
    add_sources(s, c, &settings->named);
    order_sources(s, c);
    /* A built-in recipe's index is one more server that the user has ruled out. */
    if (settings->no_default_index || settings->no_index || settings->only.count)
        WF_EACH (recipe, c->recipes)
            recipe->index = NULL;

    for (unsigned i = 0; i < settings->indexes.count; i++)
        WF_TRY(read_named_index(s, c, settings->indexes.items[i], i));
    gather_names(s, c);
    return WHEELFIT_OK;
}

const wf_recipe *wf_catalog_recipe(const wf_catalog *catalog, const char *name)
{
    return WF_FIRST(recipe, catalog->recipes, wf_equal(recipe->name, name));
}

const wf_strings *wf_catalog_names(const wf_catalog *catalog)
{
    return &catalog->names;
}

wf_strings wf_catalog_recipe_names(wf_scope *s, const wf_catalog *catalog)
{
    return WF_TEXTS(s, recipe, catalog->recipes, recipe->name);
}

static void describe_package(wf_json object, const wf_catalog *catalog, const char *name)
{
    wf_scope *s = object.scope;
    const wf_recipe *recipe = wf_catalog_recipe(catalog, name);
    wf_strings variants = {0}, features = {0}, parts = {0};
    if (recipe)
        wf_recipe_list_choices(s, &variants, &features, &parts, recipe);
    wf_json_add_text(object, "name", name);
    wf_json_add_bool(object, "recipe", recipe);
    wf_json_add_texts(object, "variants", &variants);
    wf_json_add_texts(object, "features", &features);
    wf_json_add_texts(object, "kernels", &parts);
}

void wf_catalog_describe(wf_json document, const wf_catalog *catalog)
{
    wf_json packages = wf_json_add_array(document, "packages");
    WF_EACH (name, catalog->names)
        describe_package(wf_json_add_object(packages, NULL), catalog, *name);
    wf_json publishers = wf_json_add_array(document, "publishers");
    WF_EACH (publisher, catalog->publishers) {

        wf_json object = wf_json_add_object(publishers, NULL);
        wf_json_add_text(object, "name", publisher->name);
        wf_json_add_text(object, "trust", publisher->is_community ? "community" : "official");
        wf_json_add_text(object, "listing", wf_listing_kinds[publisher->kind]);
        wf_json_add_texts(object, "urls", &publisher->urls);
        wf_json_add_texts(object, "packages", &publisher->packages);
    }
}

static wf_strings reveal_all(wf_scope *s, const wf_catalog *catalog, const wf_strings *urls,
                             bool only_local)
{
    wf_strings revealed = {0};
    WF_EACH (url, *urls) {
        const char *own = *url ? wf_net_reveal(s, catalog->net, *url) : NULL;
        if (own && (!only_local || wf_url_local_path(s, own)))
            WF_PUSH(s, &revealed, own);
    }
    return revealed;
}

wf_pip_sources wf_catalog_pip_sources(wf_scope *s, const wf_catalog *catalog, bool only_local)
{
    wf_pip_sources sources = catalog->sources;
    wf_strings main = reveal_all(s, catalog, WF_ONLY(wf_strings, sources.index_url), only_local);
    sources.find_links = reveal_all(s, catalog, &sources.find_links, only_local);
    sources.extra_index_urls = reveal_all(s, catalog, &sources.extra_index_urls, only_local);
    /* With no main index named, pip would turn to PyPI; an extra one stands in. */
    if (!main.count)
        main = sources.extra_index_urls;
    sources.no_index = !main.count;
    sources.index_url = main.count ? *main.items : NULL;
    if (!catalog->settings.configured.index_url &&
        wf_equal(sources.index_url, catalog->pypi->urls.items[0]))
        sources.index_url = NULL;
    return sources;
}

wf_catalog *wf_catalog_for_host(wf_scope *s, const wf_catalog *catalog, const wf_host *host)
{
    wf_catalog *copy = WF_CLONE(s, wf_catalog, catalog);
    copy->settings.host = host;
    return copy;
}
