#include "catalog/catalog.h"

#include "base/embedded.h"
#include "catalog/label.h"
#include "catalog/listing.h"
#include "catalog/publisher.h"
#include "net/url.h"

#include <limits.h>

struct wf_catalog {
    wf_net *net;
    wf_recipes recipes;
    wf_publishers publishers;
    WF_LIST(const wf_publisher *) consulted;
    const wf_publisher *pypi;
    wf_pip_sources sources; /* as URLs without credentials */
    wf_candidates indexed;
    wf_strings names;
};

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
    return WHEELFIT_OK;
}

static int choose_publishers(wf_scope *s, wf_catalog *catalog, const wf_catalog_settings *settings)
{
    wf_strings names = {0};
    WF_EACH (publisher, catalog->publishers) {
        WF_PUSH(s, &names, publisher->name);
        if (publisher->kind == WF_LISTING_PIP)
            catalog->pypi = publisher;
        else if (!settings->no_default_index &&
                 (!settings->only.count || wf_strings_have(&settings->only, publisher->name)))
            WF_PUSH(s, &catalog->consulted, publisher);
    }
    WF_EACH (name, settings->only)
        if (!wf_strings_have(&names, *name))
            return wf_fail(s, WHEELFIT_USAGE, "--only: `%s` is not a publisher; they are %s", *name,
                           wf_join(s, &names, ", "));
    return catalog->pypi ? WHEELFIT_OK : wf_fail(s, WHEELFIT_FAILED, "this build has no index");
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

int wf_catalog_open(wf_scope *s, wf_catalog **catalog, wf_net *net,
                    const wf_catalog_settings *settings)
{
    wf_catalog *c = *catalog = WF_NEW(s, wf_catalog);
    c->net = net;
    WF_TRY(load_built_in(s, c));
    WF_TRY(choose_publishers(s, c, settings));
    if (!settings->no_default_index &&
        (!settings->only.count || wf_strings_have(&settings->only, c->pypi->name))) {
        c->sources.index_url = settings->configured.no_index ? NULL : c->pypi->url;
        add_sources(s, c, &settings->configured);
    }
    add_sources(s, c, &settings->named);
    /* A built-in recipe's repository is one more server that the user has ruled out. */
    if (settings->no_default_index || settings->only.count)
        WF_EACH (recipe, c->recipes)
            recipe->sources.count = 0;

    wf_listing listing = {.net = net, .publisher = "--index", .found = &c->indexed};
    WF_EACH (index, settings->indexes) {
        WF_TRY(wf_list_json_index(s, &c->recipes, &listing, adopt_location(s, net, *index)));
        listing.order++;
    }
    WF_EACH (recipe, c->recipes)
        WF_PUSH(s, &c->names, recipe->name);
    WF_EACH (file, c->indexed)
        wf_strings_add_once(s, &c->names, (*file)->file.name);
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

/* The label, then the publisher's rules, then what the listing stated. */
static void complete_needs(wf_scope *s, const wf_catalog *catalog, wf_candidate *file)
{
    if (!file->file.is_wheel)
        return;
    wf_needs stated = file->needs, rules = wf_publishers_needs(&catalog->publishers, file);
    file->needs = wf_label_read_file(s, &file->file, file->url);
    if (!wf_ends_with(file->filename, "win_amd64.whl"))
        wf_needs_overlay(&file->needs, &rules);
    wf_needs_overlay(&file->needs, &stated);
}

/* Pinned repositories stand in for the sdists that are missing or cannot be built. */
static void apply_recipe_sources(wf_scope *s, wf_offer *offer, const wf_catalog *catalog,
                                 const wf_recipe *recipe)
{
    wf_candidates kept = {0};
    WF_EACH (item, offer->files) {
        const wf_candidate *file = *item;
        if (file->file.is_wheel || !wf_starts_with(file->url, catalog->pypi->files) ||
            wf_specifier_allows(recipe->sdists, file->file.version))
            WF_PUSH(s, &kept, *item);
    }
    WF_EACH (source, recipe->sources) {
        wf_candidate *file = WF_NEW(s, wf_candidate);
        *file = (wf_candidate){.url = wf_net_adopt(catalog->net, source->url),
                               .file = {.name = recipe->name, .version = source->version},
                               .publisher = "recipe",
                               .order = UINT_MAX};
        file->filename = file->url;
        WF_PUSH(s, &kept, file);
    }
    offer->files = kept;
}

/* One source being down is no reason not to look at the others. */
static int tolerate(wf_scope *s, wf_offer *offer, int status)
{
    if (status != WHEELFIT_NETWORK)
        return status;
    WF_PUSH(s, &offer->unreachable, wf_copy(s, wf_error(s)));
    return WHEELFIT_OK;
}

int wf_catalog_find(wf_scope *s, wf_offer *offer, const wf_catalog *catalog, const char *name)
{
    *offer = (wf_offer){0};
    WF_EACH (file, catalog->indexed)
        if (wf_equal((*file)->file.name, name))
            WF_PUSH(s, &offer->files, memcpy(WF_NEW(s, wf_candidate), *file, sizeof **file));

    const wf_pip_sources *sources = &catalog->sources;
    wf_listing listing = {catalog->net, name, catalog->pypi->name, catalog->pypi->order,
                          &offer->files};
    WF_EACH (url, sources->find_links)
        WF_TRY(tolerate(s, offer, wf_list_links(s, &listing, *url)));
    if (sources->index_url)
        WF_TRY(tolerate(s, offer, wf_list_simple_index(s, &listing, sources->index_url)));
    WF_EACH (url, sources->extra_index_urls)
        WF_TRY(tolerate(s, offer, wf_list_simple_index(s, &listing, *url)));
    WF_EACH (publisher, catalog->consulted) {
        listing.publisher = (*publisher)->name;
        listing.order = (*publisher)->order;
        if (wf_strings_have(&(*publisher)->packages, name))
            WF_TRY(tolerate(s, offer, wf_list_github_releases(s, &listing, (*publisher)->url)));
    }
    WF_EACH (file, offer->files)
        complete_needs(s, catalog, *file);
    const wf_recipe *recipe = wf_catalog_recipe(catalog, name);
    if (recipe)
        apply_recipe_sources(s, offer, catalog, recipe);
    return WHEELFIT_OK;
}

wf_candidate *wf_catalog_adopt(wf_scope *s, const wf_catalog *catalog, const char *location)
{
    const char *url = wf_url_from_location(s, location);
    wf_listing listing = {.net = catalog->net, .publisher = "direct", .found = &(wf_candidates){0}};
    wf_candidate *file = wf_listing_add(s, &listing, url, url);
    if (file)
        complete_needs(s, catalog, file);
    return file;
}

wf_pip_sources wf_catalog_pip_sources(wf_scope *s, const wf_catalog *catalog)
{
    const wf_pip_sources *sources = &catalog->sources;
    wf_pip_sources revealed = {0};
    WF_EACH (url, sources->find_links)
        WF_PUSH(s, &revealed.find_links, wf_net_reveal(s, catalog->net, *url));
    WF_EACH (url, sources->extra_index_urls)
        WF_PUSH(s, &revealed.extra_index_urls, wf_net_reveal(s, catalog->net, *url));
    /* With no main index named, pip would turn to PyPI; an extra one stands in. */
    const char *main = sources->index_url ? wf_net_reveal(s, catalog->net, sources->index_url)
                       : revealed.extra_index_urls.count ? revealed.extra_index_urls.items[0]
                                                         : NULL;
    revealed.no_index = !main;
    revealed.index_url = wf_equal(main, catalog->pypi->url) ? NULL : main;
    return revealed;
}
