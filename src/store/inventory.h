/* What the cache holds, and making it smaller. */
#ifndef WF_STORE_INVENTORY_H
#define WF_STORE_INVENTORY_H

#include "store/store.h"

typedef struct {
    const char *area, *path;
    const char *label; /* the wheel that it holds, or NULL */
    uint64_t size;     /* on disk, although environments may share its files */
    uint64_t used;     /* when, in seconds since 1970 */
    bool is_litter;    /* of a process that died, if no process is using the cache */
} wf_cache_entry;

typedef WF_LIST(wf_cache_entry) wf_inventory;

/* The least recently used come first. */
wf_inventory wf_store_inventory(wf_scope *s, const wf_store *store);

#endif
