/* Paths for builds, which paste them unquoted into shell commands, makefiles and PATH. */
#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "store/store.h"

static bool is_plain(const char *path)
{
    return wf_has_only_ascii_of(path, WF_LETTERS WF_DIGITS "/._-+@");
}

/* The folder's name can be guessed and programs are run from it, so it must be ours alone. */
static bool claim(const char *folder)
{
    wf_os_make_folder(folder, 0700);
    wf_file_info made = wf_lstat(folder);
    return made.kind == WF_DIRECTORY && made.owner == wf_os_user() && !(made.mode & 0022) &&
           wf_os_disk(folder).runs_programs;
}

/*
 * Returns NULL if none can be had. The lasting folder comes first, as the other is often in memory.
 */
static const char *private_folder(wf_scope *s)
{
    WF_EACH (parent, WF_STRINGS(s, wf_getenv("TMPDIR"), wf_os_temporary_folder(true),
                                wf_os_temporary_folder(false))) {
        const char *real = wf_path_real(s, *parent);
        const char *folder = real ? wf_format(s, "%s/wheelfit-%u", real, wf_os_user()) : NULL;
        if (folder && is_plain(folder) && claim(folder))
            return folder;
    }
    wf_warn(s, "builds may fail on the special characters in the cache's path; set TMPDIR to a "
               "folder whose path has none");
    return NULL;
}

wf_store wf_store_by_plain_path(wf_scope *s, const wf_store *store)
{
    const char *folder = is_plain(store->root) ? NULL : private_folder(s);
    const char *name = folder ? wf_format(s, "cache-%.12s", wf_key_of(s, store->root)) : NULL;
    wf_store plain = *store;
    if (folder && wf_folder_make(s, store->root) == WHEELFIT_OK &&
        wf_file_link(s, folder, name, store->root) == WHEELFIT_OK)
        plain.root = wf_path_join(s, folder, name);
    return plain;
}

const char *wf_store_plain_build_folder(wf_scope *s, const wf_store *store, const char *name)
{
    const char *real = wf_path_real(s, store->root);
    const char *folder =
        is_plain(store->root) && (!real || is_plain(real)) ? NULL : private_folder(s);
    return wf_format(s, "%s/builds/%s", folder ? folder : store->root, name);
}
