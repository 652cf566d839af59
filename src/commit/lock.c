/* The two locks of an environment. */
#include "base/file.h"
#include "commit/journal.h"

static const char *folder_of(const wf_python *python)
{
    bool is_in_prefix = python->is_virtual && python->destination == WF_OWN_SITE;
    return is_in_prefix ? python->prefix : python->scheme.purelib;
}

static void remove_if_empty(void *folder)
{
    wf_os_remove_folder(folder);
}

static bool is_still_at(int fd, const char *path)
{
    wf_file_info named = wf_stat(path);
    return named.kind != WF_NO_FILE && named.inode == wf_fstat(fd).inode;
}

const char *wf_lock_path(wf_scope *s, const wf_python *python)
{
    return wf_path_join(s, folder_of(python), ".wheelfit.lock");
}

int wf_lock_out_wheelfit(wf_scope *s, const wf_python *python)
{
    const char *folder = folder_of(python), *path = wf_lock_path(s, python);
    /* A command that is refused should not leave a --target folder behind. */
    if (!wf_exists(folder))
        wf_defer(s, remove_if_empty, wf_copy(s, folder));
    /* Each holder removes the file as it leaves, so the lock we get may be a deleted file's. */
    for (;;) {
        wf_scope *attempt = wf_scope_open(s);
        int fd;
        WF_TRY(wf_file_open(attempt, &fd, path, WF_OPEN_KEEP));
        WF_TRY(wf_file_lock(attempt, path, folder));
        if (is_still_at(fd, path)) {
            wf_remove_with(attempt, path);
            return WHEELFIT_OK;
        }
        wf_scope_close(attempt);
    }
}

int wf_lock_out_uv(wf_scope *s, const wf_python *python)
{
    return wf_file_lock(s, wf_path_join(s, folder_of(python), ".lock"), folder_of(python));
}
