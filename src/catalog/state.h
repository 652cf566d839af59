/* What an open catalog holds. Private to catalog/. */
#ifndef WF_CATALOG_STATE_H
#define WF_CATALOG_STATE_H

#include "catalog/catalog.h"
#include "catalog/feed.h"
#include "catalog/json_index.h"
#include "net/url.h"

struct wf_catalog {
    wf_net *net;
    wf_catalog_settings settings;
    wf_public_keys keys;
    wf_recipes recipes;
    wf_publishers publishers;
    const wf_publisher *pypi;
    wf_pip_sources sources; /* as URLs without credentials */
    wf_candidates indexed, locked;
    wf_strings names;
    wf_scope *scope;
    wf_table *feeds; /* as they were read, so that no server is asked twice */
};

/* Turns a path or a URL into a URL without credentials, which is how sources are compared. */
static inline const char *wf_bare_url(wf_scope *s, const char *location)
{
    return wf_url_strip_credentials(s, NULL, wf_url_from_location(s, location));
}

#endif
