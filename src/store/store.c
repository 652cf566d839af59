#include "store/store.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/process.h"

#include <errno.h>
#include <stdio.h>

int wf_store_open(wf_scope *s, wf_store *store, const char *folder, bool throwaway)
{
    const char *caches = wf_getenv("XDG_CACHE_HOME"), *home = wf_getenv("HOME");
    if (!folder && caches)
        folder = wf_path_join(s, caches, "wheelfit");
    if (!folder && home)
        folder = wf_path_join(s, home, ".cache/wheelfit");
    store->is_throwaway = !folder || throwaway;
    if (store->is_throwaway)
        WF_TRY(wf_folder_temporary(s, &folder, NULL));
    store->root = wf_path_join(s, wf_path_absolute(s, folder), "v1");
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

int wf_store_workspace(wf_scope *s, const char **folder, const wf_store *store)
{
    const char *private;
    int status = wf_folder_temporary(s, &private, wf_path_join(s, store->root, "tmp"));
    if (status != WHEELFIT_OK)
        return wf_fail(s, status,
                       "%s\nhint: choose another cache with --cache-dir, or pass --no-cache",
                       wf_error(s));
    /* One level down, so that it has the umask's permissions and others can share the entry. */
    *folder = wf_path_join(s, private, "entry");
    return wf_folder_make(s, *folder);
}

int wf_store_publish(wf_scope *s, const char *entry, const char *prepared)
{
    WF_TRY(wf_folder_make(s, wf_path_parent(s, entry)));
    if (rename(prepared, entry) != 0 && errno != ENOTEMPTY && errno != EEXIST)
        return wf_fail_errno(s, "cannot write %s", entry);
    return WHEELFIT_OK;
}

static const char *note_path(wf_scope *s, const wf_store *store, const char *area,
                             const char *subject)
{
    const char *key = wf_key(s, &(wf_strings){.items = &subject, .count = 1});
    return wf_store_path(s, store, area, wf_format(s, "%s.json", key));
}

const cJSON *wf_store_recall(wf_scope *s, const wf_store *store, const char *area,
                             const char *subject)
{
    return wf_json_peek(s, note_path(s, store, area, subject));
}

void wf_store_remember(wf_json note, const wf_store *store, const char *area, const char *subject)
{
    if (wf_json_save(note, note_path(note.scope, store, area, subject)) != WHEELFIT_OK)
        wf_detail(note.scope, "Not cached: %s", wf_error(note.scope));
}
