/* What Windows knows about a file: its kind, size and times, its real path, and who may use it. */
#include "os/system.h"
#include "os/windows.h"

#include <string.h>

/* A junction is a link too. OneDrive's files are reparse points as well, but no links. */
static bool is_link(HANDLE file, DWORD attributes)
{
    FILE_ATTRIBUTE_TAG_INFO tag;
    return attributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag) &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

static wf_file_info describe(HANDLE file)
{
    BY_HANDLE_FILE_INFORMATION facts;
    FILE_BASIC_INFO times = {0};
    DWORD type = GetFileType(file);
    if (type == FILE_TYPE_CHAR || type == FILE_TYPE_PIPE)
        return (wf_file_info){.kind = WF_SPECIAL_FILE};
    if (!wf_succeeded(GetFileInformationByHandle(file, &facts)))
        return (wf_file_info){0};
    GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times);
    FILETIME changed = {times.ChangeTime.LowPart, (DWORD)times.ChangeTime.HighPart};
    uint64_t size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    /* Permissions and owners are in access lists, which a new file inherits from its folder. */
    wf_file_info info = {.kind = WF_REGULAR_FILE,
                         .mode = 0755,
                         .size = size,
                         .size_on_disk = size,
                         .device = facts.dwVolumeSerialNumber,
                         .inode = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
                         .links = facts.nNumberOfLinks,
                         .modified = wf_from_file_time(facts.ftLastWriteTime),
                         .changed = wf_from_file_time(changed)};
    if (is_link(file, facts.dwFileAttributes))
        info.kind = WF_SYMLINK;
    else if (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        info.kind = WF_DIRECTORY;
    return info;
}

static wf_file_info describe_path(const char *path, DWORD flags)
{
    HANDLE file = wf_open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, flags);
    if (file == INVALID_HANDLE_VALUE)
        return (wf_file_info){0};
    wf_file_info info = describe(file);
    CloseHandle(file);
    return info;
}

wf_file_info wf_stat(const char *path)
{
    return describe_path(path, 0);
}

wf_file_info wf_lstat(const char *path)
{
    return describe_path(path, FILE_FLAG_OPEN_REPARSE_POINT);
}

wf_file_info wf_fstat(int fd)
{
    return describe(wf_handle_of(fd));
}

static bool may_open(const char *path, DWORD access)
{
    HANDLE file = wf_open_path(path, access, OPEN_EXISTING, 0);
    return file != INVALID_HANDLE_VALUE && CloseHandle(file);
}

bool wf_os_may_read(const char *path)
{
    return may_open(path, FILE_READ_DATA);
}

/* For a folder, the same bit is the right to add a file. */
bool wf_os_may_write(const char *path)
{
    return may_open(path, FILE_WRITE_DATA);
}

/* A batch file is no program here, since cmd.exe would take our arguments for commands. */
bool wf_os_may_run(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && _stricmp(suffix, WF_PROGRAM_SUFFIX) == 0 && may_open(path, FILE_EXECUTE);
}

/* Nobody may write to a file that is loaded as a program or a DLL. */
bool wf_os_is_in_use(const char *path)
{
    return !may_open(path, FILE_WRITE_DATA | DELETE) && GetLastError() == ERROR_SHARING_VIOLATION;
}

bool wf_os_real_path(char real[WF_PATH_SIZE], const char *path)
{
    wchar_t wide[WF_PATH_SIZE];
    HANDLE file = wf_open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, 0);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    DWORD length = GetFinalPathNameByHandleW(file, wide, WF_PATH_SIZE, FILE_NAME_NORMALIZED);
    bool is_found = wf_succeeded(length > 0) && length < WF_PATH_SIZE;
    CloseHandle(file);
    return is_found && wf_narrow_path(real, wide);
}

void wf_os_touch(const char *path, uint64_t time)
{
    FILETIME moment = wf_to_file_time(time ? time : wf_os_time());
    HANDLE file = wf_open_path(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, 0);
    if (file == INVALID_HANDLE_VALUE)
        return;
    SetFileTime(file, NULL, &moment, &moment);
    CloseHandle(file);
}
