/* Fetching a JSON index, and deciding how far to believe it. Private to catalog/. */
#ifndef WF_CATALOG_NAMED_INDEX_H
#define WF_CATALOG_NAMED_INDEX_H

#include "catalog/listing.h"
#include "catalog/signature.h"
#include "store/store.h"

/* Each text is a key or the path of its file. */
int wf_public_keys_read(wf_scope *s, wf_public_keys *keys, const wf_strings *texts);

/* With any `keys`, one of them must have signed it. `recipes` may be NULL. */
int wf_named_index_read(wf_scope *s, wf_listing *listing, wf_recipes *recipes, const char *url,
                        const wf_public_keys *keys, const wf_store *store);

#endif
