/* Every recipe and every listed file that the user's options admit. */
#ifndef WF_CATALOG_CATALOG_H
#define WF_CATALOG_CATALOG_H

#include "fit/candidate.h"
#include "fit/recipe.h"
#include "host/pip_config.h"
#include "net/http.h"

typedef struct wf_catalog wf_catalog;

typedef struct {
    wf_strings indexes, only;
    bool no_default_index;
    wf_pip_sources named;      /* by our options */
    wf_pip_sources configured; /* by pip's settings */
} wf_catalog_settings;

typedef struct {
    wf_candidates files;
    wf_strings unreachable; /* one message for each source that could not be read */
} wf_offer;

int wf_catalog_open(wf_scope *s, wf_catalog **catalog, wf_net *net,
                    const wf_catalog_settings *settings);

const wf_recipe *wf_catalog_recipe(const wf_catalog *catalog, const char *name);

/* The packages that have a recipe or are in a JSON index: those that pip cannot be left to find. */
const wf_strings *wf_catalog_names(const wf_catalog *catalog);

int wf_catalog_find(wf_scope *s, wf_offer *offer, const wf_catalog *catalog, const char *name);

/* A file that the user names by path or URL; NULL if its name is not a wheel's or an sdist's. */
wf_candidate *wf_catalog_adopt(wf_scope *s, const wf_catalog *catalog, const char *location);

/* The sources for pip or uv to install dependencies from: ours, with mirrors and credentials. */
wf_pip_sources wf_catalog_pip_sources(wf_scope *s, const wf_catalog *catalog);

#endif
