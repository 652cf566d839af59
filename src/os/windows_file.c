/* Opening, reading and writing files. A descriptor is the C runtime's name for a handle. */
#include "os/windows.h"

#include <errno.h>
#include <io.h>

HANDLE wf_open_path(const char *path, DWORD access, DWORD creation, DWORD flags)
{
    wchar_t wide[WF_PATH_SIZE];
    if (!wf_wide_path(wide, path))
        return INVALID_HANDLE_VALUE;
    /* Without the first flag, no folder can be opened. */
    HANDLE file = CreateFileW(wide, access, WF_SHARE_ALL, NULL, creation,
                              FILE_FLAG_BACKUP_SEMANTICS | flags, NULL);
    wf_succeeded(file != INVALID_HANDLE_VALUE);
    return file;
}

int wf_os_open(const char *path, wf_open_mode how, unsigned mode)
{
    enum { APPEND = FILE_GENERIC_WRITE & ~FILE_WRITE_DATA };
    static const struct {
        DWORD access, creation, flags;
    } ways[] = {[WF_OPEN_READ] = {GENERIC_READ, OPEN_EXISTING, 0},
                [WF_OPEN_PEEK] = {GENERIC_READ, OPEN_EXISTING, 0},
                [WF_OPEN_FOLDER] = {GENERIC_READ, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT},
                [WF_OPEN_UPDATE] = {GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0},
                [WF_OPEN_APPEND] = {APPEND, OPEN_EXISTING, 0},
                [WF_OPEN_NEW] = {GENERIC_WRITE, CREATE_NEW, 0},
                [WF_OPEN_REPLACE] = {GENERIC_WRITE, CREATE_ALWAYS, 0},
                [WF_OPEN_LOG] = {APPEND, OPEN_ALWAYS, 0},
                [WF_OPEN_KEEP] = {GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, 0},
                [WF_OPEN_PRIVATE] = {GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS,
                                     FILE_FLAG_OPEN_REPARSE_POINT}};
    (void)mode;
    HANDLE file = wf_open_path(path, ways[how].access | FILE_READ_ATTRIBUTES, ways[how].creation,
                               ways[how].flags);
    if (file == INVALID_HANDLE_VALUE)
        return -1;
    int fd = wf_descriptor_of(file);
    if (fd < 0 || how != WF_OPEN_FOLDER || wf_fstat(fd).kind == WF_DIRECTORY)
        return fd;
    wf_os_close(&fd);
    errno = ENOTDIR;
    return -1;
}

void wf_os_close(int *fd)
{
    if (*fd < 0)
        return;
    wf_unlock_folder(*fd);
    _close(*fd);
    *fd = -1;
}

/* One call moves less than 4 GiB. */
static DWORD at_most_a_gibibyte(size_t size)
{
    return size < 1u << 30 ? (DWORD)size : 1u << 30;
}

static ptrdiff_t read_some(int fd, void *bytes, size_t size, OVERLAPPED *where)
{
    DWORD count;
    if (wf_succeeded(ReadFile(wf_handle_of(fd), bytes, at_most_a_gibibyte(size), &count, where)))
        return count;
    return GetLastError() == ERROR_BROKEN_PIPE || GetLastError() == ERROR_HANDLE_EOF ? 0 : -1;
}

ptrdiff_t wf_os_read(int fd, void *bytes, size_t size)
{
    return read_some(fd, bytes, size, NULL);
}

bool wf_os_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        OVERLAPPED where = wf_position(offset + done);
        ptrdiff_t count = read_some(fd, (char *)bytes + done, size - done, &where);
        if (count == 0)
            errno = 0;
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

/* Without an `offset`, it writes at the file's own position. */
static bool write_whole(int fd, const char *bytes, size_t size, const uint64_t *offset)
{
    DWORD count;
    for (size_t done = 0; done < size; done += count) {
        OVERLAPPED where = wf_position(offset ? *offset + done : 0);
        if (!wf_succeeded(WriteFile(wf_handle_of(fd), bytes + done, at_most_a_gibibyte(size - done),
                                    &count, offset ? &where : NULL)))
            return false;
    }
    return true;
}

bool wf_write_all(int fd, const void *bytes, size_t size)
{
    return write_whole(fd, bytes, size, NULL);
}

bool wf_os_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    errno = EFBIG;
    return offset <= INT64_MAX - size && write_whole(fd, bytes, size, &offset);
}

bool wf_os_truncate(int fd)
{
    FILE_END_OF_FILE_INFO end = {0};
    return wf_succeeded(
        SetFileInformationByHandle(wf_handle_of(fd), FileEndOfFileInfo, &end, sizeof end));
}

/* Windows reports a failed write at once, and every reader sees one that has succeeded. */
bool wf_flush(int fd)
{
    (void)fd;
    return true;
}

bool wf_os_sync(int fd, bool whole_disk)
{
    (void)whole_disk;
    /* NTFS logs the changes to its folders in order, and has no way to flush just one. */
    if (wf_fstat(fd).kind == WF_DIRECTORY)
        return true;
    /* Only a writer may flush. A file that none may write, such as a loaded DLL, is not new. */
    HANDLE writer = ReOpenFile(wf_handle_of(fd), GENERIC_WRITE, WF_SHARE_ALL, 0);
    if (!wf_succeeded(writer != INVALID_HANDLE_VALUE))
        return errno == EACCES;
    bool is_flushed = wf_succeeded(FlushFileBuffers(writer));
    CloseHandle(writer);
    return is_flushed;
}

/* These three are advice, and Windows takes none about its cache. */
void wf_os_write_back(int fd, uint64_t offset, uint64_t size)
{
    (void)fd, (void)offset, (void)size;
}

void wf_os_drop_cached(int fd)
{
    (void)fd;
}

void wf_os_unpin(const void *address, size_t size)
{
    (void)address, (void)size;
}

void *wf_os_map(int fd, size_t size)
{
    HANDLE mapping = CreateFileMappingW(wf_handle_of(fd), NULL, PAGE_READONLY, 0, 0, NULL);
    if (!wf_succeeded(mapping != NULL))
        return NULL;
    void *address = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size);
    wf_succeeded(address != NULL);
    CloseHandle(mapping);
    return address;
}

void wf_os_unmap(const void *address, size_t size)
{
    (void)size;
    UnmapViewOfFile(address);
}
