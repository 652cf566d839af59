/* Locks on files and folders, which last as long as their descriptor. */
#include "os/windows.h"

#include <errno.h>
#include <stdio.h>

/* Windows locks no folders, so a named event stands for each lock. The index is the descriptor. */
enum { MOST_DESCRIPTORS = 8192 };
static HANDLE folder_locks[MOST_DESCRIPTORS];

static bool lock_folder(int fd, wf_file_info folder)
{
    char name[64];
    errno = EMFILE;
    if (fd >= MOST_DESCRIPTORS)
        return false;
    snprintf(name, sizeof name, "Global\\wheelfit-%llx-%llx", folder.device, folder.inode);
    SetLastError(ERROR_SUCCESS);
    HANDLE event = CreateEventA(NULL, TRUE, FALSE, name);
    /* Access is denied if the event is another user's. */
    bool is_taken = GetLastError() == ERROR_ALREADY_EXISTS || GetLastError() == ERROR_ACCESS_DENIED;
    if (!is_taken)
        return wf_succeeded((folder_locks[fd] = event) != NULL);
    if (event)
        CloseHandle(event);
    errno = EAGAIN;
    return false;
}

void wf_unlock_folder(int fd)
{
    if (fd >= MOST_DESCRIPTORS || !folder_locks[fd])
        return;
    CloseHandle(folder_locks[fd]);
    folder_locks[fd] = NULL;
}

static bool lock_bytes(int fd, DWORD flags, uint64_t offset, uint64_t size)
{
    OVERLAPPED where = wf_position(offset);
    return wf_succeeded(LockFileEx(wf_handle_of(fd), flags | LOCKFILE_FAIL_IMMEDIATELY, 0,
                                   (DWORD)size, (DWORD)(size >> 32), &where));
}

bool wf_os_lock(int fd, bool is_shared)
{
    /* Others cannot read a locked byte, so we lock one that no file has. uv locks them all. */
    static const uint64_t BEYOND_ANY_END = (uint64_t)1 << 62;
    wf_file_info file = wf_fstat(fd);
    if (file.kind == WF_DIRECTORY)
        return lock_folder(fd, file);
    return lock_bytes(fd, is_shared ? 0 : LOCKFILE_EXCLUSIVE_LOCK, BEYOND_ANY_END, 1);
}

bool wf_os_lock_range(int fd, uint64_t offset, uint64_t size)
{
    return lock_bytes(fd, LOCKFILE_EXCLUSIVE_LOCK, offset, size);
}
