/*
 * Files and folders. Like all of os/, this knows nothing of scopes or messages: a failure is false,
 * -1 or NULL with the cause in errno, and base/ adds the owner and the words.
 */
#ifndef WF_OS_FILE_H
#define WF_OS_FILE_H

#include "os/platform.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The room for a path that the system hands back. */
enum { WF_PATH_SIZE = 4096 };

typedef enum {
    WF_NO_FILE,
    WF_REGULAR_FILE,
    WF_DIRECTORY,
    WF_SYMLINK,
    WF_SPECIAL_FILE
} wf_file_kind;

/* All of it is zero for a file that cannot be looked at. */
typedef struct {
    wf_file_kind kind;
    unsigned mode, owner, group; /* `mode` has only the permissions, such as 0644 */
    uint64_t size, size_on_disk, device, inode, links;
    uint64_t modified; /* in nanoseconds since 1970 */
    uint64_t changed;  /* the same for any change to the file; no program can set this one back */
} wf_file_info;

wf_file_info wf_stat(const char *path);
/* Describes a link itself, where wf_stat describes what it points to. */
wf_file_info wf_lstat(const char *path);
wf_file_info wf_fstat(int fd);

bool wf_os_may_read(const char *path);
bool wf_os_may_write(const char *path);
bool wf_os_may_run(const char *path);
/* Whether a running program keeps the file from being replaced, as only one on Windows can. */
bool wf_os_is_in_use(const char *path);

/* Measures a root such as "/", "C:/" or "//server/share/". A relative path has none. */
size_t wf_os_root_length(const char *path);
/* Measures the drive of a relative path such as "D:a". Most paths have none. */
size_t wf_os_drive_length(const char *path);

typedef enum {
    WF_OPEN_READ,
    WF_OPEN_PEEK,    /* to read, without waiting for a writer if it turns out to be a pipe */
    WF_OPEN_FOLDER,  /* a folder that is not a link, in order to lock it */
    WF_OPEN_UPDATE,  /* to read and write a file that exists */
    WF_OPEN_APPEND,  /* to add to a file that exists */
    WF_OPEN_NEW,     /* This and those below create the file. This one fails if it exists. */
    WF_OPEN_REPLACE, /* to write from empty */
    WF_OPEN_LOG,     /* to add to */
    WF_OPEN_KEEP,    /* to read and write, keeping what it holds */
    WF_OPEN_PRIVATE, /* the same where other users write too, so a link is refused */
} wf_open_mode;

enum { WF_STDIN, WF_STDOUT, WF_STDERR };

/* Returns a descriptor that no child inherits. The umask applies to a new file's `mode`. */
int wf_os_open(const char *path, wf_open_mode how, unsigned mode);
/* Sets the descriptor to -1, and does nothing if it is -1 already. */
void wf_os_close(int *fd);

/* Returns how many bytes came, which is 0 at the end. */
ptrdiff_t wf_os_read(int fd, void *bytes, size_t size);
bool wf_write_all(int fd, const void *bytes, size_t size);
/* These fail unless they move every byte. If the file ends too soon, errno is 0. */
bool wf_os_read_at(int fd, void *bytes, size_t size, uint64_t offset);
bool wf_os_write_at(int fd, const void *bytes, size_t size, uint64_t offset);
bool wf_os_truncate(int fd);
/* Does what a close does, since only then does NFS publish a write or report its failure. */
bool wf_flush(int fd);
/* Makes the empty file `to` share the blocks of `from`, where the file system can do that. */
bool wf_os_clone(int to, int from);

/* Waits until the disk has the file or folder, or with `whole_disk` all of its file system. */
bool wf_os_sync(int fd, bool whole_disk);
/* Asks the system to start writing a range now, so that it does not pile up in memory. */
void wf_os_write_back(int fd, uint64_t offset, uint64_t size);
/* Lets the system drop the file from memory, as far as the disk has it. */
void wf_os_drop_cached(int fd);

/* The mapping can only be read, and outlasts the descriptor. */
void *wf_os_map(int fd, size_t size);
void wf_os_unmap(const void *address, size_t size);
/*
 * Gives back the memory behind part of a mapping, which can still be read afterwards. One look at
 * a mapping can bring in 2 MiB, which all counts as our memory.
 */
void wf_os_unpin(const void *address, size_t size);

/*
 * Locks go with their descriptor. These never wait: errno is EAGAIN if another has the lock. On
 * Windows, a folder's lock is never shared.
 */
bool wf_os_lock(int fd, bool is_shared);
/* The bytes need not exist. */
bool wf_os_lock_range(int fd, uint64_t offset, uint64_t size);
bool wf_os_range_is_locked(int fd, uint64_t offset, uint64_t size);

/* Replaces `path` in one step. errno is EEXIST if that is a folder which is not empty. */
bool wf_os_rename(const char *path, const char *source);
bool wf_os_hard_link(const char *path, const char *source);
bool wf_os_symlink(const char *path, const char *target);
bool wf_os_read_link(char target[WF_PATH_SIZE], const char *path);
/* Sets when it was modified, in nanoseconds since 1970. 0 stands for the present. */
void wf_os_touch(const char *path, uint64_t time);

bool wf_os_remove_file(const char *path);
/* Fails unless the folder is empty. */
bool wf_os_remove_folder(const char *path);
/* Removes a file or a whole tree, never following a link. Returns whether it is gone. */
bool wf_remove(const char *path);

/* Fails if it exists, so of several processes only one succeeds. */
bool wf_os_make_folder(const char *path, unsigned mode);
/* Makes a folder for this user alone, replacing the "XXXXXX" that ends `path`. */
bool wf_os_make_unique_folder(char *path);

/* The names in a folder, in no order and without "." and "..". */
void *wf_os_folder_open(const char *path);
/* Returns NULL at the end. `kind` may be NULL; it is that of a link itself. */
const char *wf_os_folder_next(void *folder, wf_file_kind *kind);
void wf_os_folder_close(void *folder);

/* The sorted paths that match a shell pattern, and then NULL. One free() releases them. */
char **wf_os_glob(const char *pattern);

/* The folder at which a relative path starts. Windows keeps one for each drive. */
bool wf_os_working_folder(char folder[WF_PATH_SIZE], const char *path);
bool wf_os_real_path(char real[WF_PATH_SIZE], const char *path);

typedef struct {
    uint64_t free;         /* in bytes; UINT64_MAX if it cannot be told */
    bool is_in_memory;     /* so its files count against a memory limit */
    bool is_windows_drive; /* as WSL mounts them, which is slow */
    bool runs_programs;    /* that are written to it */
} wf_disk;

wf_disk wf_os_disk(const char *folder);

#endif
