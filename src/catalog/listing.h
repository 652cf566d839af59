/*
 * Pages turn into candidates here; nothing is fetched. A candidate's needs hold only what its
 * listing states, and the catalog lays them over its label and its publisher's rules.
 */
#ifndef WF_CATALOG_LISTING_H
#define WF_CATALOG_LISTING_H

#include "fit/recipe.h"
#include "net/http.h"

typedef WF_LIST(wf_recipe) wf_recipes;

/* Both add the recipe, in place of any with its name (recipes.c). */
void wf_recipes_put(wf_scope *s, wf_recipes *recipes, const wf_recipe *recipe);
int wf_recipes_add(wf_scope *s, wf_recipes *recipes, const cJSON *object);

/* One source being read. */
typedef struct {
    wf_net *net;
    const char *name; /* keep this project's files only; NULL keeps all */
    const char *publisher;
    unsigned order;
    const wf_listing_address *listed_at; /* for its files; may be NULL */
    wf_candidates found;
    wf_filename_parts parts;
    wf_table stated;           /* the needs of a JSON index, by their text */
    size_t seen, skipped;      /* the files of any project; and those with a fault */
    const char *first_skipped; /* what was wrong with it */
} wf_listing;

/* Adds the file that `link` names on the page at `base`. Returns NULL if it is not wanted. */
wf_candidate *wf_listing_add(wf_scope *s, wf_listing *listing, const char *base, const char *link);
/* Gives one warning for all the entries that were skipped since the last call. */
void wf_listing_warn(wf_scope *s, wf_listing *listing, const char *url);

/* Reads an index in wheelfit's own format. If `recipes` is NULL, its recipes are ignored. */
int wf_list_json_index(wf_scope *s, wf_listing *listing, wf_recipes *recipes, const char *base,
                       const cJSON *index);
/* Adds a message for each entry or recipe that a reader would refuse or skip. */
void wf_json_index_check(wf_scope *s, wf_strings *faults, wf_net *net, const char *base,
                         const cJSON *index);
/* Reads a page of PEP 503 or 691, of find-links, or of GitHub's releases API. */
int wf_list_page(wf_scope *s, wf_listing *listing, const char *url, const wf_response *page,
                 bool must_be_json);
void wf_list_folder(wf_scope *s, wf_listing *listing, const char *path);

#endif
