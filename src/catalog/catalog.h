/* Every recipe and every listed file that the user's options admit. */
#ifndef WF_CATALOG_CATALOG_H
#define WF_CATALOG_CATALOG_H

#include "catalog/sources.h"
#include "fit/recipe.h"
#include "net/http.h"
#include "store/store.h"

typedef struct wf_catalog wf_catalog;

typedef struct {
    wf_strings indexes, keys, only, trust;
    bool no_default_index, no_index, refresh;
    wf_pip_sources named;      /* by our options */
    wf_pip_sources configured; /* by the installer's settings */
    wf_strings priority;       /* the extra indexes of both, in order */
    wf_index_strategy strategy;
    const wf_store *store;
    const wf_host *host;
} wf_catalog_settings;

typedef struct {
    wf_candidates files;
    WF_LIST(const wf_error *) unreachable; /* one for each source that could not be read */
    bool lacks_cached;                     /* offline, some source's listing is not in the cache */
    wf_strings unlisted;                   /* the community publishers that could not be asked */
    bool was_recalled;  /* some listing came from the cache, without asking its server */
    bool is_private;    /* an index of the user's has the name, and shuts public sources out */
    bool is_locked;     /* a lock has given its files */
    bool has_untrusted; /* community publishers have been asked too */
} wf_lookup;

int wf_catalog_open(wf_scope *s, wf_catalog **catalog, wf_net *net,
                    const wf_catalog_settings *settings);

/* Returns a catalog for another host. The two share what either has read. */
wf_catalog *wf_catalog_for_host(wf_scope *s, const wf_catalog *catalog, const wf_host *host);

const wf_recipe *wf_catalog_recipe(const wf_catalog *catalog, const char *name);
wf_strings wf_catalog_recipe_names(wf_scope *s, const wf_catalog *catalog);
/* Returns the packages with a recipe or in a JSON index, which pip cannot be left to find. */
const wf_strings *wf_catalog_names(const wf_catalog *catalog);
#define wf_catalog_knows(catalog, name) wf_strings_have(wf_catalog_names(catalog), name)
/* Writes its "packages" and "publishers", for people to choose from. */
void wf_catalog_describe(wf_json document, const wf_catalog *catalog);

/* From now on, the package comes from that index alone. Returns the pin without credentials. */
wf_index_pin wf_catalog_pin(wf_scope *s, wf_catalog *catalog, wf_index_pin pin);
/*
 * From now on, these files of a lock are the package's. Where they are only a public sdist, a
 * trusted publisher's wheels of that version are too, since they stand in for its compile.
 */
void wf_catalog_lock(wf_scope *s, wf_catalog *catalog, const wf_candidates *files);
/* The list is empty if no lock has the package. */
wf_candidates wf_catalog_locked(wf_scope *s, const wf_catalog *catalog, const char *name);

/* Asks the trusted sources. `wanted` guides guesses and unsafe-first-match, and may be NULL. */
int wf_catalog_find(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog, const char *name,
                    const wf_specifier *wanted);
/* Returns an official publisher of the package that the options leave out, or NULL. */
const char *wf_catalog_unasked_publisher(const wf_catalog *catalog, const char *name);
/* Adds the files of the community publishers that have not been trusted. */
int wf_catalog_find_untrusted(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog,
                              const char *name);
/* Adds the files of the trusted conda channels, or with `has_untrusted` those of the others. */
int wf_catalog_find_conda(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog,
                          const char *name);
/* Adds every file in a folder, a listing or a JSON index, with only the needs that it states. */
int wf_catalog_list(wf_scope *s, wf_candidates *files, const wf_catalog *catalog,
                    const char *location);
int wf_catalog_list_index(wf_scope *s, wf_candidates *files, const wf_catalog *catalog,
                          const char *url);
/* Returns a file that the user names, or NULL unless it is a wheel, an sdist or a .conda. */
wf_candidate *wf_catalog_adopt(wf_scope *s, const wf_catalog *catalog, const char *location);

/* Returns the sources for pip or uv, which are ours with mirrors and credentials applied. */
wf_pip_sources wf_catalog_pip_sources(wf_scope *s, const wf_catalog *catalog, bool only_local);

#endif
