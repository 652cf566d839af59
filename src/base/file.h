/* Files and folders. Descriptors and mappings belong to the scope. */
#ifndef WF_BASE_FILE_H
#define WF_BASE_FILE_H

#include "base/path.h"
#include "os/file.h"

/* True for a dangling link too. */
bool wf_exists(const char *path);
bool wf_is_file(const char *path);
bool wf_is_folder(const char *path);
/* False for a link to a folder. */
bool wf_is_real_folder(const char *path);
/* Whether the file's owner may run it. */
bool wf_is_executable(const char *path);

/* Returns 0 if the file is not there. */
uint64_t wf_file_size(const char *path);
/* Returns the file's size and time as one string, which changes when the file does. */
const char *wf_file_stamp(wf_scope *s, const char *path);
/* With its path and the time of its last change too, which a copy or an archive cannot imitate. */
const char *wf_file_strict_stamp(wf_scope *s, const char *path);

/* Closes the descriptor when the scope closes. It does nothing for -1. */
void wf_close_with(wf_scope *s, int fd);
/* A mode that creates the file makes its missing folders too. */
int wf_file_open(wf_scope *s, int *fd, const char *path, wf_open_mode how);
/* Fails if the file exists. The umask applies to `mode`. */
int wf_file_create(wf_scope *s, int *fd, const char *path, unsigned mode);

int wf_file_read(wf_scope *s, wf_bytes *content, const char *path, size_t limit);

#define WF_PEEK_LIMIT ((size_t)64 << 20)

/* A small file that may well be absent, such as one under /proc; or NULL. */
const char *wf_file_peek(wf_scope *s, const char *path);
/* This one passes over a pipe or a device, which a stranger's folder may hold. */
const char *wf_file_peek_in(wf_scope *s, const char *folder, const char *name);

int wf_file_map(wf_scope *s, wf_bytes *content, const char *path);

/* These make missing folders, and replace `path` in one step. A copy gets a new file's mode. */
int wf_file_write(wf_scope *s, const char *path, wf_bytes content, unsigned mode);
int wf_file_write_text(wf_scope *s, const char *path, const char *text);
int wf_file_copy(wf_scope *s, const char *path, const char *source);
int wf_file_move(wf_scope *s, const char *path, const char *source);
/* Makes a symbolic link, unless something has that name already. */
int wf_file_link(wf_scope *s, const char *folder, const char *name, const char *target);
/* Makes such a link where the system can. Elsewhere it copies the file or tree by hard links. */
int wf_file_mirror(wf_scope *s, const char *folder, const char *name, const char *target);

/* Copies into an open, empty file, whose `path` is only for messages. */
int wf_file_copy_into(wf_scope *s, int fd, const char *path, const char *source);

/* What has proved impossible between two places, so that it is not tried for every file. */
typedef struct {
    bool lacks_reflinks;
    wf_file_info fresh; /* then, of a file made there with every permission */
} wf_sharing;

/* Makes a new file at the least cost: by reflink, else hard link, else copy. */
int wf_file_share(wf_scope *s, wf_sharing *sharing, const char *path, const char *source);
/* The umask applies to `mode`. A source that has another mode, or other owners, is not linked. */
int wf_file_share_as(wf_scope *s, wf_sharing *sharing, const char *path, const char *source,
                     unsigned mode);

/*
 * Waits for an exclusive lock, which the kernel drops if we die. `what` is for the waiting note.
 * A folder's lock leaves no file behind, but may not reach other machines.
 */
int wf_file_lock(wf_scope *s, const char *path, const char *what);
int wf_file_lock_shared(wf_scope *s, const char *path, const char *what);
/* The byte need not exist, so one empty file holds any number of locks. */
int wf_file_lock_byte(wf_scope *s, const char *path, uint64_t offset, const char *what);
/* Returns false if another process has the lock, or if the file is not there. */
bool wf_file_try_lock(wf_scope *s, const char *path);

/* Makes the folder with its parents. One that exists already is no error. */
int wf_folder_make(wf_scope *s, const char *path);

/* A new folder in `parent` (NULL: TMPDIR) that is removed with the scope unless renamed. */
int wf_folder_temporary(wf_scope *s, const char **path, const char *parent);
/* The same in the user's home, where no other user can take its name once it has gone. */
int wf_folder_temporary_in_home(wf_scope *s, const char **path);
/* A file of this name in a new such folder in TMPDIR, which only this user can read. */
int wf_write_private(wf_scope *s, const char **path, const char *name, const char *text);
/* Removes the temporary folders that killed processes have left in TMPDIR. */
void wf_sweep_temporary(wf_scope *s);

/* Returns the sorted names in the folder, or none if it cannot be read. */
wf_strings wf_folder_list(wf_scope *s, const char *path);
/* Only its folders, and no links. None if it has more than `most` entries of any kind. */
wf_strings wf_subfolder_list(wf_scope *s, const char *path, size_t most);

/* The paths of all but the folders in a tree, without following links. A file is its own tree. */
wf_strings wf_tree_list(wf_scope *s, const char *path);

/* Paths that match a shell pattern, sorted. */
wf_strings wf_glob(wf_scope *s, const char *pattern);

void wf_remove_with(wf_scope *s, const char *path);

/*
 * Waits until the disk has the content of each file, and the entries of each folder. A path that
 * is absent or a symbolic link is passed over, since only its folder has anything to say of it.
 */
int wf_sync(wf_scope *s, const wf_strings *paths);

int wf_file_sync(wf_scope *s, const char *path);

#endif
