/* JSON indexes: fetching one, deciding how far to believe it, and writing one. */
#ifndef WF_CATALOG_JSON_INDEX_H
#define WF_CATALOG_JSON_INDEX_H

#include "base/minisign.h"
#include "catalog/listing.h"
#include "store/store.h"

/* If there are `keys`, one of them must have signed the index. `recipes` may be NULL. */
int wf_named_index_read(wf_scope *s, wf_listing *listing, wf_recipes *recipes, const char *url,
                        const wf_public_keys *keys, const wf_store *store);

/* A JSON index that is being written. All else that an earlier one at its path says stays. */

typedef struct {
    const char *path;
    wf_json document, files;
} wf_index_draft;

typedef struct {
    const char *url, *sha256;
    uint64_t size;
    const wf_needs *needs; /* NULL for an sdist */
} wf_index_entry;

int wf_index_draft_open(wf_scope *s, wf_index_draft *draft, const char *path);
/* A local file is named relative to the index. */
const char *wf_index_draft_link(wf_scope *s, const wf_index_draft *draft, const char *url);
/* Returns the entry for a link, or NULL. */
const cJSON *wf_index_draft_find(const wf_index_draft *draft, const char *link);
/* Adds the entry, in place of any for the same file. */
void wf_index_draft_put(wf_index_draft *draft, const wf_index_entry *entry);
void wf_index_draft_keep_only(wf_index_draft *draft, const wf_strings *sorted_links);

#endif
