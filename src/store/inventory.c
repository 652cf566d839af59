#include "store/inventory.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "base/path.h"

static uint64_t size_of(wf_scope *s, const char *path)
{
    WF_SCOPE(scratch, s);
    struct stat status;
    if (lstat(path, &status) != 0)
        return 0;
    uint64_t size = (uint64_t)status.st_blocks * 512;
    wf_strings names = S_ISDIR(status.st_mode) ? wf_folder_list(scratch, path) : (wf_strings){0};
    WF_EACH (name, names)
        size += size_of(scratch, wf_path_join(scratch, path, *name));
    return size;
}

static const char *label_of(wf_scope *s, const wf_store *store, const char *area, const char *name)
{
    bool is_built = wf_equal(area, "built");
    if (!is_built && !wf_equal(area, "wheels") && !wf_equal(area, "archives"))
        return NULL;
    const char *folder = is_built
                             ? wf_store_path(s, store, area, name)
                             : wf_path_join(s, wf_store_path(s, store, "wheels", name), "files");
    wf_strings names = wf_folder_list(s, folder);
    WF_EACH (found, names)
        if (wf_ends_with(*found, is_built ? ".whl" : ".dist-info"))
            return wf_copy_bytes(s, *found, (size_t)(strrchr(*found, '.') - *found));
    return NULL;
}

static int by_use(const void *left, const void *right)
{
    const wf_cache_entry *a = left, *b = right;
    return a->used != b->used ? WF_ORDER(a->used, b->used) : strcmp(a->path, b->path);
}

wf_inventory wf_store_inventory(wf_scope *s, const wf_store *store)
{
    wf_inventory inventory = {0};
    wf_strings areas = wf_folder_list(s, store->root);
    WF_EACH (area, areas) {
        if (wf_equal(*area, WF_LOCK_AREA) || wf_equal(*area, WF_SEEN_AREA))
            continue;
        wf_strings names = wf_folder_list(s, wf_path_join(s, store->root, *area));
        WF_EACH (name, names) {
            struct stat status;
            const char *path = wf_store_path(s, store, *area, *name);
            bool is_litter = wf_equal(*area, "tmp") || wf_equal(*area, "builds") ||
                             wf_starts_with(*name, ".draft-");
            if (lstat(path, &status) == 0)
                WF_PUSH(s, &inventory,
                        (wf_cache_entry){*area, path, label_of(s, store, *area, *name),
                                         size_of(s, path), (uint64_t)status.st_mtime, is_litter});
        }
    }
    WF_SORT(inventory, by_use);
    return inventory;
}
