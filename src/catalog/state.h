/* What catalog.c, which opens the catalog, shares with offer.c, which searches it. */
#ifndef WF_CATALOG_STATE_H
#define WF_CATALOG_STATE_H

#include "catalog/catalog.h"
#include "catalog/named_index.h"
#include "catalog/publisher.h"

struct wf_catalog {
    wf_net *net;
    wf_catalog_settings settings;
    wf_public_keys keys;
    wf_recipes recipes;
    wf_publishers publishers;
    const wf_publisher *pypi;
    wf_pip_sources sources; /* as URLs without credentials */
    wf_candidates indexed;
    wf_strings names;
};

#endif
