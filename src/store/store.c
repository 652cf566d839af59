#include "store/store.h"

#include "base/file.h"
#include "base/hash.h"

#include <errno.h>

int wf_store_open(wf_scope *s, wf_store *store, const char *folder, bool throwaway)
{
    folder = wf_either(folder, wf_user_path(s, WF_USER_CACHE, "wheelfit"));
    wf_sweep_temporary(s);
    store->is_throwaway = !folder || throwaway;
    if (store->is_throwaway)
        WF_TRY(wf_folder_temporary(s, &folder, NULL));
    store->root =
        wf_path_join(s, wf_path_absolute(s, folder), wf_format(s, "v%d", WF_STORE_FORMAT));
    return WHEELFIT_OK;
}

const char *wf_store_path(wf_scope *s, const wf_store *store, const char *area, const char *name)
{
    return wf_format(s, "%s/%s/%s", store->root, area, name);
}

const char *wf_store_log_path(wf_scope *s, const wf_store *store, const char *name)
{
    if (store->is_throwaway)
        return wf_format(s, "%s-%s.log", wf_path_parent(s, store->root), name);
    return wf_store_path(s, store, "logs", wf_format(s, "%s.log", name));
}

int wf_store_hold(wf_scope *s, const wf_store *store)
{
    /* A cache that we cannot write to can still be read. */
    wf_file_lock_shared(s, wf_store_path(s, store, WF_LOCK_AREA, "all"), "the cache");
    return wf_check_cancel(s);
}

int wf_store_lock_out_others(wf_scope *s, const wf_store *store)
{
    return wf_file_lock(s, wf_store_path(s, store, WF_LOCK_AREA, "all"), "the cache");
}

void wf_store_touch(const char *entry)
{
    wf_os_touch(entry, 0);
}

int wf_store_explain(wf_scope *s, int status)
{
    if (status == WHEELFIT_OK || wf_scope_caller(s)->cancelled)
        return status;
    return wf_hint(s, status, "choose another cache with --cache-dir, or pass --no-cache");
}

/* A workspace whose lock is free belonged to a process that was killed. */
static void sweep(wf_scope *s, const char *folder)
{
    WF_EACH (name, wf_folder_list(s, folder)) {
        WF_SCOPE(locked, s);
        const char *workspace = wf_path_join(locked, folder, *name),
                   *lock = wf_path_join(locked, workspace, "lock");
        if (!wf_exists(lock) || wf_file_try_lock(locked, lock))
            wf_remove(workspace);
    }
}

static int make_workspace(wf_scope *s, const char **folder, const wf_store *store)
{
    WF_SCOPE(alone, s);
    /* Each machine has its own folder, since a network file system may not share locks. */
    const char *parent = wf_store_path(s, store, "tmp", wf_os_machine().name), *private;
    WF_TRY(wf_file_lock(alone, wf_store_path(s, store, WF_LOCK_AREA, "tmp"), "the cache"));
    sweep(alone, parent);
    WF_TRY(wf_folder_temporary(s, &private, parent));
    WF_TRY(wf_file_lock(s, wf_path_join(s, private, "lock"), private));
    /* The entry is one level down, so that it has the umask's permissions and can be shared. */
    *folder = wf_path_join(s, private, "entry");
    return wf_folder_make(s, *folder);
}

int wf_store_workspace(wf_scope *s, const char **folder, const wf_store *store)
{
    return wf_store_explain(s, make_workspace(s, folder, store));
}

int wf_store_draft(wf_scope *s, const char **path, const wf_store *store, const char *name)
{
    WF_TRY(wf_store_workspace(s, path, store));
    *path = wf_path_join(s, *path, name);
    return WHEELFIT_OK;
}

int wf_store_publish(wf_scope *s, const char *entry, const char *prepared)
{
    WF_TRY(wf_folder_make(s, wf_path_parent(s, entry)));
    if (!wf_os_rename(entry, prepared) && errno != EEXIST)
        return wf_fail_errno(s, "cannot write %s", entry);
    return WHEELFIT_OK;
}

static const char *note_path(wf_scope *s, const wf_store *store, const char *area,
                             const char *subject)
{
    return wf_store_path(s, store, area, wf_format(s, "%s.json", wf_key_of(s, subject)));
}

const cJSON *wf_store_recall(wf_scope *s, const wf_store *store, const char *area,
                             const char *subject)
{
    return wf_json_peek(s, note_path(s, store, area, subject));
}

void wf_store_remember(wf_json note, const wf_store *store, const char *area, const char *subject)
{
    if (wf_json_save(note, note_path(note.scope, store, area, subject)) != WHEELFIT_OK)
        wf_detail(note.scope, "Not cached: %s", wf_error_message(note.scope));
}

const char *wf_store_digest(wf_scope *s, const wf_store *store, const char *path)
{
    if (!path || wf_stat(path).kind == WF_NO_FILE)
        return "";
    const char *subject = wf_file_strict_stamp(s, path),
               *digest = wf_json_text(wf_store_recall(s, store, "digests", subject), "sha256");
    if (digest)
        return digest;
    if (wf_sha256_file(s, &digest, path) != WHEELFIT_OK)
        return "";
    wf_json note = wf_json_new_document(s);
    wf_json_add_text(note, "sha256", digest);
    wf_store_remember(note, store, "digests", subject);
    return digest;
}

/* A tree's blocks on this disk, or else its files' lengths, which are the same on any disk. */
static uint64_t size_of(wf_scope *s, const char *path, bool in_blocks)
{
    WF_SCOPE(scratch, s);
    wf_file_info file = wf_lstat(path);
    uint64_t length = file.kind == WF_REGULAR_FILE ? file.size : 0,
             size = in_blocks ? file.size_on_disk : length;
    if (file.kind == WF_DIRECTORY)
        WF_EACH (name, wf_folder_list(scratch, path))
            size += size_of(scratch, wf_path_join(scratch, path, *name), in_blocks);
    return size;
}

int wf_store_publish_tree(wf_scope *s, const wf_store *store, const char *entry,
                          const char *prepared)
{
    wf_json note = wf_json_new_document(s);
    wf_json_add_count(note, "size", size_of(s, prepared, false));
    WF_TRY(wf_store_publish(s, entry, prepared));
    /* Another process may have got there first, and its tree may be of another size. */
    if (!wf_exists(prepared))
        wf_store_remember(note, store, "sizes", wf_path_name(entry));
    return WHEELFIT_OK;
}

bool wf_store_has_tree(wf_scope *s, const wf_store *store, const char *entry)
{
    const char *path = note_path(s, store, "sizes", wf_path_name(entry));
    const cJSON *note = wf_json_peek(s, path);
    if (!wf_is_folder(entry))
        return false;
    if (wf_exists(path) && (!note || size_of(s, entry, false) < wf_json_count(note, "size"))) {
        wf_detail(s, "Removing %s, which is damaged", entry);
        wf_remove(entry);
        return false;
    }
    wf_store_touch(path);
    wf_store_touch(entry);
    return true;
}

static const char *label_of(wf_scope *s, const wf_store *store, const char *area, const char *name)
{
    bool is_built = wf_equal(area, "built");
    if (!WF_IS_AMONG(area, "built", "wheels", "archives"))
        return NULL;
    const char *folder = wf_store_path(s, store, is_built ? "built" : "wheels", name);
    if (!is_built)
        folder = wf_path_join(s, folder, "files");
    WF_EACH (found, wf_folder_list(s, folder))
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
    WF_EACH (area, wf_folder_list(s, store->root)) {
        if (wf_equal(*area, WF_LOCK_AREA) || wf_equal(*area, WF_SEEN_AREA))
            continue;
        WF_EACH (name, wf_folder_list(s, wf_path_join(s, store->root, *area))) {
            const char *path = wf_store_path(s, store, *area, *name);
            bool is_litter =
                WF_IS_AMONG(*area, "tmp", "builds") || wf_starts_with(*name, ".draft-");
            wf_file_info file = wf_lstat(path);
            if (file.kind != WF_NO_FILE)
                WF_PUSH(s, &inventory,
                        (wf_cache_entry){*area, path, label_of(s, store, *area, *name),
                                         size_of(s, path, true), file.modified / WF_SECOND,
                                         is_litter});
        }
    }
    WF_SORT(inventory, by_use);
    return inventory;
}
