#include "base/embedded.h"
#include "catalog/state.h"
#include "net/url.h"

static int load_built_in(wf_scope *s, wf_catalog *catalog)
{
    for (const wf_embedded_file *file = wf_embedded_files; file->path; file++) {
        const cJSON *document;
        bool is_recipe = wf_starts_with(file->path, "index/packages/");
        if (!is_recipe && !wf_starts_with(file->path, "index/publishers/"))
            continue;
        WF_TRY(wf_about(s, file->path, wf_json_parse_document(s, &document, file->content)));
        WF_TRY(wf_about(s, file->path,
                        is_recipe ? wf_recipes_add(s, &catalog->recipes, document)
                                  : wf_publishers_add(s, &catalog->publishers, document)));
    }
    WF_EACH (publisher, catalog->publishers)
        if (publisher->kind == WF_LISTING_PIP)
            catalog->pypi = publisher;
    return catalog->pypi ? WHEELFIT_OK : wf_fail(s, WHEELFIT_FAILED, "this build has no index");
}

static int check_publishers(wf_scope *s, const wf_catalog *catalog, const char *flag,
                            const wf_strings *given)
{
    wf_strings names = {0};
    WF_EACH (publisher, catalog->publishers)
        WF_PUSH(s, &names, publisher->name);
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

static void add_sources(wf_scope *s, wf_catalog *catalog, const wf_pip_sources *more)
{
    wf_pip_sources *sources = &catalog->sources;
    if (more->index_url && !more->no_index)
        sources->index_url = adopt_location(s, catalog->net, more->index_url);
    WF_EACH (url, more->extra_index_urls)
        if (!more->no_index)
            wf_strings_add_once(s, &sources->extra_index_urls,
                                adopt_location(s, catalog->net, *url));
    WF_EACH (url, more->find_links)
        wf_strings_add_once(s, &sources->find_links, adopt_location(s, catalog->net, *url));
}

static void gather_names(wf_scope *s, wf_catalog *catalog)
{
    wf_strings all = wf_catalog_recipe_names(s, catalog);
    WF_EACH (file, catalog->indexed)
        if (file == catalog->indexed.items || !wf_equal((*file)->file.name, file[-1]->file.name))
            WF_PUSH(s, &all, (*file)->file.name);
    WF_SORT(all, wf_by_string);
    WF_EACH (name, all)
        if (name == all.items || !wf_equal(*name, name[-1]))
            WF_PUSH(s, &catalog->names, *name);
}

int wf_catalog_open(wf_scope *s, wf_catalog **catalog, wf_net *net,
                    const wf_catalog_settings *settings)
{
    wf_catalog *c = *catalog = WF_NEW(s, wf_catalog);
    *c = (wf_catalog){.net = net, .settings = *settings};
    WF_TRY(load_built_in(s, c));
    WF_TRY(check_publishers(s, c, "--only", &settings->only));
    WF_TRY(check_publishers(s, c, "--trust", &settings->trust));
    WF_TRY(wf_about(s, "--key", wf_public_keys_read(s, &c->keys, &settings->keys)));

    if (!settings->no_default_index &&
        (!settings->only.count || wf_strings_have(&settings->only, c->pypi->name))) {
        c->sources.index_url = settings->configured.no_index ? NULL : c->pypi->urls.items[0];
        add_sources(s, c, &settings->configured);
    }
    add_sources(s, c, &settings->named);
    /* A built-in recipe's index is one more server that the user has ruled out. */
    if (settings->no_default_index || settings->only.count)
        WF_EACH (recipe, c->recipes)
            recipe->index = NULL;

    wf_listing listing = {.net = net, .publisher = "--index"};
    WF_EACH (index, settings->indexes) {
        WF_TRY(wf_named_index_read(s, &listing, &c->recipes, adopt_location(s, net, *index),
                                   &c->keys, settings->store));
        listing.order++;
    }
    c->indexed = listing.found;
    gather_names(s, c);
    return WHEELFIT_OK;
}

const wf_recipe *wf_catalog_recipe(const wf_catalog *catalog, const char *name)
{
    return wf_recipes_find(&catalog->recipes, name);
}

const wf_strings *wf_catalog_names(const wf_catalog *catalog)
{
    return &catalog->names;
}

const wf_recipe *wf_catalog_lookalike(const wf_catalog *catalog, const char *name)
{
    WF_EACH (recipe, catalog->recipes)
        if (wf_strings_have(&recipe->lookalikes, name))
            return recipe;
    return NULL;
}

wf_strings wf_catalog_recipe_names(wf_scope *s, const wf_catalog *catalog)
{
    wf_strings names = {0};
    WF_EACH (recipe, catalog->recipes)
        WF_PUSH(s, &names, recipe->name);
    return names;
}

static void describe_package(wf_json object, const wf_catalog *catalog, const char *name)
{
    wf_scope *s = object.scope;
    const wf_recipe *recipe = wf_catalog_recipe(catalog, name);
    wf_strings variants = {0}, features = {0};
    if (recipe)
        wf_recipe_list_offers(s, &variants, &features, recipe);
    wf_json_add_text(object, "name", name);
    wf_json_add_bool(object, "recipe", recipe);
    wf_json_add_texts(object, "variants", &variants);
    wf_json_add_texts(object, "features", &features);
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
        wf_json_add_text(object, "listing", wf_listing_kind_name(publisher->kind));
        wf_json_add_texts(object, "urls", &publisher->urls);
        wf_json_add_texts(object, "packages", &publisher->packages);
    }
}

static wf_strings reveal_all(wf_scope *s, const wf_catalog *catalog, const wf_strings *urls)
{
    wf_strings revealed = {0};
    WF_EACH (url, *urls) {
        const char *own = *url ? wf_net_reveal(s, catalog->net, *url) : NULL;
        if (own && (!wf_net_is_offline(catalog->net) || wf_url_local_path(s, own)))
            WF_PUSH(s, &revealed, own);
    }
    return revealed;
}

wf_pip_sources wf_catalog_pip_sources(wf_scope *s, const wf_catalog *catalog)
{
    wf_pip_sources sources = catalog->sources;
    wf_strings main =
        reveal_all(s, catalog, &(wf_strings){.items = &sources.index_url, .count = 1});
    sources.find_links = reveal_all(s, catalog, &sources.find_links);
    sources.extra_index_urls = reveal_all(s, catalog, &sources.extra_index_urls);
    /* With no main index named, pip would turn to PyPI; an extra one stands in. */
    if (!main.count)
        main = sources.extra_index_urls;
    sources.no_index = !main.count;
    sources.index_url =
        main.count && !wf_equal(*main.items, catalog->pypi->urls.items[0]) ? *main.items : NULL;
    return sources;
}
