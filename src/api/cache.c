#include "os/system.h"

#include "api/context.h"
#include "base/file.h"

enum { DAY = 24 * 3600, USUAL_DAYS = 30 };

static int open_store(wf_scope *s, wf_store *store, const wf_call *call)
{
    WF_TRY(wf_store_open(s, store, call->options->cache_dir, call->options->no_cache));
    wf_json_add_text(call->document, "folder", wf_path_parent(s, store->root));
    wf_json_add_count(call->document, "cache_format", WF_STORE_FORMAT);
    return WHEELFIT_OK;
}

static uint64_t total_size(const wf_inventory *inventory)
{
    uint64_t size = 0;
    WF_EACH (entry, *inventory)
        size += entry->size;
    return size;
}

static int locate(wf_scope *s, const wf_call *call)
{
    return open_store(s, &(wf_store){0}, call);
}

static int list(wf_scope *s, const wf_call *call)
{
    wf_store store;
    WF_TRY(open_store(s, &store, call));
    wf_inventory inventory = wf_store_inventory(s, &store);
    wf_json_add_count(call->document, "size", total_size(&inventory));
    wf_json entries = wf_json_add_array(call->document, "entries");
    WF_EACH (entry, inventory) {
        wf_json object = wf_json_add_object(entries, NULL);
        wf_json_add_text(object, "kind", entry->area);
        wf_json_add_known(object, "name", entry->label);
        wf_json_add_text(object, "path", entry->path);
        wf_json_add_count(object, "size", entry->size);
        wf_json_add_count(object, "used", entry->used);
    }
    return WHEELFIT_OK;
}

/* By way of a rename, so that an interruption leaves no part of it to be taken for the whole. */
static int remove_entry(wf_scope *s, const wf_store *store, const wf_cache_entry *entry)
{
    WF_SCOPE(scratch, s);
    const char *path = entry->path,
               *aside = wf_store_path(scratch, store, entry->area, ".draft-pruned");
    if (!entry->is_litter && wf_remove(aside) && wf_os_rename(aside, path))
        path = aside;
    return wf_remove(path) ? wf_check_cancel(s) : wf_fail_errno(s, "cannot remove %s", entry->path);
}

static int prune(wf_scope *s, const wf_call *call)
{
    const wf_options *options = call->options;
    wf_store store;
    WF_TRY(open_store(s, &store, call));
    if (wf_is_folder(store.root))
        WF_TRY(wf_store_lock_out_others(s, &store));
    wf_inventory inventory = wf_store_inventory(s, &store);
    uint64_t days = options->older_than || options->max_size ? options->older_than : USUAL_DAYS;
    uint64_t before = total_size(&inventory), size = before, removed = 0;
    for (int is_litter = 1; is_litter >= 0; is_litter--)
        WF_EACH (entry, inventory) {
            bool is_old = days && entry->used + days * DAY < wf_os_time() / WF_SECOND;
            bool is_due = is_litter || options->all || is_old ||
                          (options->max_size && size > options->max_size);
            if (entry->is_litter != is_litter || !is_due)
                continue;
            WF_TRY(remove_entry(s, &store, entry));
            size -= entry->size;
            removed++;
        }
    wf_json_add_count(call->document, "removed", removed);
    wf_json_add_count(call->document, "freed", before - size);
    wf_json_add_count(call->document, "size", size);
    return WHEELFIT_OK;
}

int wheelfit_cache_dir(wheelfit *wf)
{
    return wf_operate(wf, "cache dir", locate, NULL);
}

int wheelfit_cache_list(wheelfit *wf)
{
    return wf_operate(wf, "cache list", list, NULL);
}

int wheelfit_cache_prune(wheelfit *wf)
{
    return wf_operate(wf, "cache prune", prune, NULL);
}
