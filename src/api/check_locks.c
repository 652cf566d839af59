/* The lock files that killed builds of torch's `load` have left, for which an import may wait. */
#include "api/check.h"
#include "base/file.h"
#include "base/process.h"

#include <inttypes.h>

/* Some packages keep each build in a folder of its own, below the one that torch gives them. */
enum { DEEPEST_BUILD = 2 };

/* By default torch has a folder for each Python and accelerator, such as py312_cu130. */
static wf_strings build_roots(wf_scope *s, const wf_python *python)
{
    wf_strings roots = {0};
    const char *named = wf_getenv("TORCH_EXTENSIONS_DIR");
    const char *parent = wf_user_path(s, WF_USER_CACHE, "torch_extensions");
    if (named)
        return WF_STRINGS(s, wf_path_absolute(s, named));
    if (!parent)
        return roots;
    const char *own = wf_format(s, "py3%" PRIu64, wf_version_part(python->version, 1));
    WF_EACH (name, wf_folder_list(s, parent))
        if (wf_starts_with(*name, own))
            WF_PUSH(s, &roots, wf_path_join(s, parent, *name));
    return roots;
}

/* Newer torch uses the kernel's lock, whose file means nothing and outlasts a finished build. */
static bool waits_for_file(wf_scope *s, const wf_torch *torch)
{
    return wf_after(wf_file_peek_in(s, torch->folder, "utils/cpp_extension.py"), "FileBaton(");
}

static void find_locks(wf_scope *s, wf_strings *locks, const char *folder, bool counts_all,
                       int depth)
{
    wf_strings names = wf_folder_list(s, folder);
    const char *lock = wf_path_join(s, folder, "lock");
    if (wf_is_file(lock) && (counts_all || !WF_ANY(name, names, wf_ends_with(*name, ".so"))))
        WF_PUSH(s, locks, lock);
    WF_EACH (name, names)
        if (depth < DEEPEST_BUILD && wf_is_folder(wf_path_join(s, folder, *name)))
            find_locks(s, locks, wf_path_join(s, folder, *name), counts_all, depth + 1);
}

/* Only the links are read, since asking after a file on a lost server would hang. */
static wf_strings open_locks(wf_scope *s)
{
    wf_strings paths = {0};
    WF_EACH (link, wf_glob(s, "/proc/[0-9]*/fd/*")) {
        char path[WF_PATH_SIZE];
        if (wf_os_read_link(path, *link) && wf_ends_with(path, "/lock"))
            WF_PUSH(s, &paths, wf_copy(s, path));
    }
    return paths;
}

wf_strings wf_find_stale_build_locks(wf_scope *s, const wf_host *host)
{
    wf_strings locks = {0};
    /* Only Linux tells us which of the locks a running build still holds. */
    if (!host->torch.folder || wf_is_windows(host))
        return locks;
    bool counts_all = waits_for_file(s, &host->torch);
    WF_EACH (root, build_roots(s, &host->python))
        find_locks(s, &locks, *root, counts_all, 0);
    wf_strings held = locks.count ? open_locks(s) : (wf_strings){0};
    WF_KEEP_IF(lock, locks, wf_exists(*lock) && !wf_strings_have(&held, wf_path_real(s, *lock)));
    return locks;
}
