/* Errors, paths, handles and times, between wheelfit's form and that of Windows. */
#include "os/windows.h"

#include <ctype.h>
#include <errno.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static int errno_of(DWORD error)
{
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_MOD_NOT_FOUND:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
    case ERROR_PRIVILEGE_NOT_HELD:
        return EACCES;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_PARAMETER:
        return EINVAL;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
        return EPIPE;
    case ERROR_LOCK_VIOLATION:
        return EAGAIN;
    case ERROR_NOT_SAME_DEVICE:
        return EXDEV;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_BAD_EXE_FORMAT:
        return ENOEXEC;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_INVALID_HANDLE:
        return EBADF;
    default:
        return EIO;
    }
}

bool wf_succeeded(BOOL has_succeeded)
{
    if (!has_succeeded)
        errno = errno_of(GetLastError());
    return has_succeeded;
}

wchar_t *wf_widen(const char *text, size_t size)
{
    /* UTF-16 never takes more units than UTF-8 takes bytes. */
    wchar_t *wide = calloc(size, sizeof *wide);
    if (wide && wf_succeeded(MultiByteToWideChar(CP_UTF8, 0, text, (int)size, wide, (int)size)))
        return wide;
    free(wide);
    return NULL;
}

bool wf_narrow(char text[WF_PATH_SIZE], const wchar_t *wide)
{
    return wf_succeeded(WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, WF_PATH_SIZE, NULL, NULL));
}

static const wchar_t long_prefix[] = L"\\\\?\\", long_share_prefix[] = L"\\\\?\\UNC\\";

static bool starts_with(const wchar_t *text, const wchar_t *prefix)
{
    return wcsncmp(text, prefix, wcslen(prefix)) == 0;
}

bool wf_wide_path(wchar_t wide[WF_PATH_SIZE], const char *path)
{
    enum { ROOM = WF_PATH_SIZE - sizeof long_share_prefix / sizeof *long_share_prefix };
    wchar_t given[WF_PATH_SIZE], full[ROOM];
    errno = ENOENT;
    if (!*path || !wf_succeeded(MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given,
                                                    WF_PATH_SIZE)))
        return false;
    /* Windows takes a path with the prefix as it stands, so "..", "." and slashes must go first. */
    DWORD length = GetFullPathNameW(given, ROOM, full, NULL);
    errno = ENAMETOOLONG;
    if (!wf_succeeded(length > 0) || length >= ROOM)
        return false;
    if (starts_with(full, long_prefix) || starts_with(full, L"\\\\.\\"))
        wcscpy(wide, full);
    else if (starts_with(full, L"\\\\"))
        wcscat(wcscpy(wide, long_share_prefix), full + 2);
    else
        wcscat(wcscpy(wide, long_prefix), full);
    return true;
}

bool wf_narrow_path(char path[WF_PATH_SIZE], const wchar_t *wide)
{
    bool is_share = starts_with(wide, long_share_prefix);
    /* Of a share's prefix, two characters stay to become the "//" of its path. */
    if (is_share)
        wide += wcslen(long_share_prefix) - 2;
    else if (starts_with(wide, long_prefix))
        wide += wcslen(long_prefix);
    if (!wf_narrow(path, wide))
        return false;
    if (is_share)
        *path = '/';
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    return true;
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

static bool has_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':';
}

size_t wf_os_root_length(const char *path)
{
    if (has_drive(path) && is_separator(path[2]))
        return strlen("C:/");
    if (!is_separator(path[0]) || !is_separator(path[1]))
        return is_separator(path[0]);
    /* The root of a network path is //server/share/. */
    size_t length = strlen("//");
    for (int name = 0; name < 2; name++) {
        length += strcspn(path + length, WF_PATH_SEPARATORS);
        length += path[length] != '\0';
    }
    return length;
}

size_t wf_os_drive_length(const char *path)
{
    return has_drive(path) && !is_separator(path[2]) ? strlen("C:") : 0;
}

HANDLE wf_handle_of(int fd)
{
    return (HANDLE)_get_osfhandle(fd); // NOLINT(performance-no-int-to-ptr)
}

int wf_descriptor_of(HANDLE handle)
{
    if (!wf_succeeded(handle != INVALID_HANDLE_VALUE))
        return -1;
    int fd = _open_osfhandle((intptr_t)handle, 0);
    if (fd < 0)
        CloseHandle(handle);
    return fd;
}

OVERLAPPED wf_position(uint64_t offset)
{
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

static const uint64_t TICKS_BEFORE_1970 = 116444736000000000, NANOSECONDS_IN_TICK = 100;

uint64_t wf_from_file_time(FILETIME time)
{
    uint64_t ticks = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
    return ticks > TICKS_BEFORE_1970 ? (ticks - TICKS_BEFORE_1970) * NANOSECONDS_IN_TICK : 0;
}

FILETIME wf_to_file_time(uint64_t time)
{
    uint64_t ticks = time / NANOSECONDS_IN_TICK + TICKS_BEFORE_1970;
    return (FILETIME){(DWORD)ticks, (DWORD)(ticks >> 32)};
}
