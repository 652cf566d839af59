/* The names of files and folders: listing, making, moving and removing them. */
#include "os/system.h"
#include "os/windows.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A virus scanner opens each new file for a moment, and until it lets go the file cannot move. */
static bool should_retry(int *tries)
{
    enum { MOST_TRIES = 10 };
    DWORD error = GetLastError();
    if ((error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION) || ++*tries > MOST_TRIES)
        return false;
    Sleep(1u << *tries);
    return true;
}

bool wf_os_rename(const char *path, const char *source)
{
    wchar_t to[WF_PATH_SIZE], from[WF_PATH_SIZE];
    if (!wf_wide_path(to, path) || !wf_wide_path(from, source))
        return false;
    /* Windows replaces no folder, not even an empty one. */
    if (wf_lstat(path).kind == WF_DIRECTORY &&
        !(wf_lstat(source).kind == WF_DIRECTORY && RemoveDirectoryW(to))) {
        errno = EEXIST;
        return false;
    }
    for (int tries = 0; !wf_succeeded(MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING));)
        if (!should_retry(&tries))
            return false;
    return true;
}

bool wf_os_hard_link(const char *path, const char *source)
{
    wchar_t to[WF_PATH_SIZE], from[WF_PATH_SIZE];
    return wf_wide_path(to, path) && wf_wide_path(from, source) &&
           wf_succeeded(CreateHardLinkW(to, from, NULL));
}

bool wf_os_remove_file(const char *path)
{
    wchar_t wide[WF_PATH_SIZE];
    if (!wf_wide_path(wide, path))
        return false;
    DWORD attributes = GetFileAttributesW(wide);
    if (!wf_succeeded(attributes != INVALID_FILE_ATTRIBUTES))
        return false;
    /* A link to a folder counts as a folder, though removing it leaves its target alone. */
    if (attributes & FILE_ATTRIBUTE_DIRECTORY && wf_lstat(path).kind == WF_SYMLINK)
        return wf_succeeded(RemoveDirectoryW(wide));
    if (attributes & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesW(wide, attributes & ~(DWORD)FILE_ATTRIBUTE_READONLY);
    return wf_succeeded(DeleteFileW(wide));
}

bool wf_os_remove_folder(const char *path)
{
    wchar_t wide[WF_PATH_SIZE];
    /* Windows would remove a junction too, however much is in its target. */
    errno = ENOTDIR;
    return wf_lstat(path).kind == WF_DIRECTORY && wf_wide_path(wide, path) &&
           wf_succeeded(RemoveDirectoryW(wide));
}

static bool join(char path[WF_PATH_SIZE], const char *folder, const char *name)
{
    errno = ENAMETOOLONG;
    return snprintf(path, WF_PATH_SIZE, "%s/%s", folder, name) < WF_PATH_SIZE;
}

bool wf_remove(const char *path)
{
    if (wf_os_remove_file(path) || errno == ENOENT)
        return true;
    if (wf_lstat(path).kind != WF_DIRECTORY)
        return false;
    char inner[WF_PATH_SIZE];
    void *folder = wf_os_folder_open(path);
    if (!folder)
        return false;
    for (const char *name; (name = wf_os_folder_next(folder, NULL));)
        if (join(inner, path, name))
            wf_remove(inner);
    wf_os_folder_close(folder);
    return wf_os_remove_folder(path);
}

bool wf_os_make_folder(const char *path, unsigned mode)
{
    wchar_t wide[WF_PATH_SIZE];
    (void)mode;
    return wf_wide_path(wide, path) && wf_succeeded(CreateDirectoryW(wide, NULL));
}

/* It is this user's alone if its parent is, as %TEMP% and %LOCALAPPDATA% are. */
bool wf_os_make_unique_folder(char *path)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    unsigned char random[sizeof "XXXXXX" - 1];
    char *end = path + strlen(path) - sizeof random;
    while (wf_os_random(random, sizeof random)) {
        for (size_t i = 0; i < sizeof random; i++)
            end[i] = letters[random[i] % (sizeof letters - 1)];
        if (wf_os_make_folder(path, 0700))
            return true;
        if (errno != EEXIST)
            break;
    }
    return false;
}

typedef struct {
    HANDLE search;
    WIN32_FIND_DATAW entry;
    bool has_entry; /* that has not been returned yet */
    char name[WF_PATH_SIZE];
} listing;

void *wf_os_folder_open(const char *path)
{
    char pattern[WF_PATH_SIZE];
    wchar_t wide[WF_PATH_SIZE];
    if (!*path) {
        errno = ENOENT;
        return NULL;
    }
    listing *self =
        join(pattern, path, "*") && wf_wide_path(wide, pattern) ? malloc(sizeof *self) : NULL;
    if (!self)
        return NULL;
    self->search =
        FindFirstFileExW(wide, FindExInfoBasic, &self->entry, FindExSearchNameMatch, NULL, 0);
    if ((self->has_entry = wf_succeeded(self->search != INVALID_HANDLE_VALUE)))
        return self;
    free(self);
    return NULL;
}

static wf_file_kind kind_of(const WIN32_FIND_DATAW *entry)
{
    if (entry->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
        IsReparseTagNameSurrogate(entry->dwReserved0))
        return WF_SYMLINK;
    return entry->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? WF_DIRECTORY : WF_REGULAR_FILE;
}

const char *wf_os_folder_next(void *folder, wf_file_kind *kind)
{
    listing *self = folder;
    while (self->has_entry || FindNextFileW(self->search, &self->entry)) {
        self->has_entry = false;
        if (!wf_narrow(self->name, self->entry.cFileName) || !strcmp(self->name, ".") ||
            !strcmp(self->name, ".."))
            continue;
        if (kind)
            *kind = kind_of(&self->entry);
        return self->name;
    }
    return NULL;
}

void wf_os_folder_close(void *folder)
{
    FindClose(((listing *)folder)->search);
    free(folder);
}

bool wf_os_working_folder(char folder[WF_PATH_SIZE], const char *path)
{
    wchar_t wide[WF_PATH_SIZE], drive[] = {(wchar_t)*path, L':', L'\0'};
    DWORD length = wf_os_drive_length(path) ? GetFullPathNameW(drive, WF_PATH_SIZE, wide, NULL)
                                            : GetCurrentDirectoryW(WF_PATH_SIZE, wide);
    return wf_succeeded(length > 0) && length < WF_PATH_SIZE && wf_narrow_path(folder, wide);
}

wf_disk wf_os_disk(const char *folder)
{
    char inside[WF_PATH_SIZE];
    wchar_t wide[WF_PATH_SIZE];
    ULARGE_INTEGER available;
    /* A network path must end with a separator here. */
    if (!join(inside, folder, "") || !wf_wide_path(wide, inside) ||
        !GetDiskFreeSpaceExW(wide, &available, NULL, NULL))
        return (wf_disk){.free = UINT64_MAX};
    return (wf_disk){.free = available.QuadPart, .runs_programs = true};
}
