/*
 * Listings turn into candidates here. A candidate's needs hold only what its listing states; the
 * catalog lays them over its label and its publisher's rules.
 */
#ifndef WF_CATALOG_LISTING_H
#define WF_CATALOG_LISTING_H

#include "catalog/recipes.h"
#include "fit/candidate.h"
#include "net/http.h"

/* One source being read. */
typedef struct {
    wf_net *net;
    const char *name; /* keep this project's files only; NULL keeps all */
    const char *publisher;
    unsigned order;
    wf_candidates *found;
} wf_listing;

/* Adds the file that `link`, on the page at `base`, names. NULL if it is not a wanted file. */
wf_candidate *wf_listing_add(wf_scope *s, const wf_listing *listing, const char *base,
                             const char *link);

/* Our own JSON index. Its recipes are taken only if it is a local file. */
int wf_list_json_index(wf_scope *s, wf_recipes *recipes, const wf_listing *listing,
                       const char *url);

/* The project's page in a PEP 503 or PEP 691 index. */
int wf_list_simple_index(wf_scope *s, const wf_listing *listing, const char *index_url);

/* A folder or a page of links, as pip's --find-links takes them. */
int wf_list_links(wf_scope *s, const wf_listing *listing, const char *url);
void wf_list_html(wf_scope *s, const wf_listing *listing, const char *base, const char *page);

int wf_list_github_releases(wf_scope *s, const wf_listing *listing, const char *url);

#endif
