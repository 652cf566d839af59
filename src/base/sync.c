/* Making what has been written outlast a power cut. */
#include "base/file.h"

/*
 * Each fsync waits for the disk by itself, so torch's 20,000 files could take minutes. One syncfs
 * waits once, but also for all that other programs have written, so a few files go one by one.
 */
enum { MOST_SYNCED_APART = 100 };

static int sync_one(wf_scope *s, const char *path, bool whole_disk)
{
    int fd = wf_os_open(path, WF_OPEN_READ, 0);
    int status = WHEELFIT_OK;
    if (fd < 0 || !wf_os_sync(fd, whole_disk))
        status = wf_fail_errno(s, "cannot write %s", path);
    wf_os_close(&fd);
    return status;
}

int wf_sync(wf_scope *s, const wf_strings *paths)
{
    WF_SCOPE(scratch, s);
    WF_LIST(uint64_t) devices = {0};
    WF_EACH (path, *paths) {
        wf_file_info file = wf_lstat(*path);
        if (file.kind != WF_REGULAR_FILE && file.kind != WF_DIRECTORY)
            continue;
        if (paths->count <= MOST_SYNCED_APART || !WF_SYNCS_WHOLE_DISK) {
            WF_TRY(sync_one(s, *path, false));
        } else if (!WF_ANY(device, devices, *device == file.device)) {
            WF_PUSH(scratch, &devices, file.device);
            WF_TRY(sync_one(s, *path, true));
        }
    }
    return WHEELFIT_OK;
}

int wf_file_sync(wf_scope *s, const char *path)
{
    return sync_one(s, path, false);
}
