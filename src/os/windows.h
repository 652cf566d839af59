/* What the files of the Windows port share. Nothing outside os/ includes it. */
#ifndef WF_OS_WINDOWS_H
#define WF_OS_WINDOWS_H

#include "os/file.h"
#include "os/process.h"

#include <windows.h>

/* Others may read, write, rename and delete a file that we have open, as they may on Linux. */
#define WF_SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* Sets errno from the last error of Windows unless `has_succeeded`, and returns that. */
bool wf_succeeded(BOOL has_succeeded);

/* Returns UTF-16, which the caller frees, or NULL. `size` counts the bytes with their last NUL. */
wchar_t *wf_widen(const char *text, size_t size);
bool wf_narrow(char text[WF_PATH_SIZE], const wchar_t *wide);

/* Spells a path with the prefix \\?\, which lifts Windows' limit of 260 characters. */
bool wf_wide_path(wchar_t wide[WF_PATH_SIZE], const char *path);
/* Spells one of Windows' paths as wheelfit does: in UTF-8, with slashes and without that prefix. */
bool wf_narrow_path(char path[WF_PATH_SIZE], const wchar_t *wide);

/* It opens a folder too. The other arguments, and the result, are those of CreateFileW. */
HANDLE wf_open_path(const char *path, DWORD access, DWORD creation, DWORD flags);
/* Releases the lock on a folder, if this descriptor has one. */
void wf_unlock_folder(int fd);

/* Windows takes an offset into a file in this form. */
OVERLAPPED wf_position(uint64_t offset);
HANDLE wf_handle_of(int fd);
/* The descriptor owns the handle. An invalid handle gives -1. */
int wf_descriptor_of(HANDLE handle);

/* Nanoseconds since 1970, from Windows' tenths of a microsecond since 1601; and the reverse. */
uint64_t wf_from_file_time(FILETIME time);
FILETIME wf_to_file_time(uint64_t time);

/* Joins the words so that the C runtime of a child splits them back. The caller frees the line. */
char *wf_command_line(const char *const *argv);
/* The caller resumes the child's thread, and closes both handles. */
bool wf_create_suspended(PROCESS_INFORMATION *created, const wf_spawn *child);

#endif
