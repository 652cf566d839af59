#include "os/file.h"
#include "os/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

_Static_assert(WF_PATH_SIZE >= PATH_MAX, "realpath writes up to PATH_MAX bytes");

static wf_file_kind kind_of(mode_t mode)
{
    if (S_ISREG(mode))
        return WF_REGULAR_FILE;
    if (S_ISDIR(mode))
        return WF_DIRECTORY;
    return S_ISLNK(mode) ? WF_SYMLINK : WF_SPECIAL_FILE;
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * WF_SECOND + (uint64_t)time.tv_nsec;
}

static wf_file_info describe(int folder, const char *path, int flags)
{
    struct stat status;
    if (fstatat(folder, path, &status, flags) != 0)
        return (wf_file_info){0};
    return (wf_file_info){.kind = kind_of(status.st_mode),
                          .mode = status.st_mode & 07777,
                          .owner = status.st_uid,
                          .group = status.st_gid,
                          .size = (uint64_t)status.st_size,
                          .size_on_disk = (uint64_t)status.st_blocks * 512,
                          .device = status.st_dev,
                          .inode = status.st_ino,
                          .links = status.st_nlink,
                          .modified = nanoseconds(status.st_mtim),
                          .changed = nanoseconds(status.st_ctim)};
}

wf_file_info wf_stat(const char *path)
{
    return describe(AT_FDCWD, path, 0);
}

wf_file_info wf_lstat(const char *path)
{
    return describe(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
}

wf_file_info wf_fstat(int fd)
{
    return describe(fd, "", AT_EMPTY_PATH);
}

bool wf_os_may_read(const char *path)
{
    return access(path, R_OK) == 0;
}

bool wf_os_may_write(const char *path)
{
    return access(path, W_OK) == 0;
}

bool wf_os_may_run(const char *path)
{
    return access(path, X_OK) == 0;
}

bool wf_os_is_in_use(const char *path)
{
    (void)path;
    return false;
}

size_t wf_os_root_length(const char *path)
{
    return *path == '/';
}

size_t wf_os_drive_length(const char *path)
{
    (void)path;
    return 0;
}

int wf_os_open(const char *path, wf_open_mode how, unsigned mode)
{
    static const int flags[] = {[WF_OPEN_READ] = O_RDONLY,
                                [WF_OPEN_PEEK] = O_RDONLY | O_NONBLOCK,
                                [WF_OPEN_FOLDER] = O_RDONLY | O_DIRECTORY | O_NOFOLLOW,
                                [WF_OPEN_UPDATE] = O_RDWR,
                                [WF_OPEN_APPEND] = O_WRONLY | O_APPEND,
                                [WF_OPEN_NEW] = O_WRONLY | O_CREAT | O_EXCL,
                                [WF_OPEN_REPLACE] = O_WRONLY | O_CREAT | O_TRUNC,
                                [WF_OPEN_LOG] = O_WRONLY | O_CREAT | O_APPEND,
                                [WF_OPEN_KEEP] = O_RDWR | O_CREAT,
                                [WF_OPEN_PRIVATE] = O_RDWR | O_CREAT | O_NOFOLLOW};
    return open(path, flags[how] | O_CLOEXEC, mode);
}

void wf_os_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

ptrdiff_t wf_os_read(int fd, void *bytes, size_t size)
{
    return read(fd, bytes, size);
}

/* A negative `offset` stands for the file's own position. */
static bool write_whole(int fd, const char *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = offset < 0 ? write(fd, bytes + done, size - done)
                                     : pwrite(fd, bytes + done, size - done, offset + (off_t)done);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            done += (size_t)written;
    }
    return true;
}

bool wf_write_all(int fd, const void *bytes, size_t size)
{
    return write_whole(fd, bytes, size, -1);
}

bool wf_os_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    errno = EFBIG;
    return offset <= INT64_MAX - size && write_whole(fd, bytes, size, (off_t)offset);
}

bool wf_os_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    errno = 0;
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

bool wf_os_truncate(int fd)
{
    return ftruncate(fd, 0) == 0;
}

bool wf_flush(int fd)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0;
}

bool wf_os_clone(int to, int from)
{
    return ioctl(to, FICLONE, from) == 0;
}

bool wf_os_sync(int fd, bool whole_disk)
{
    /* Some file systems have no way to sync a folder, and say so with EINVAL. */
    return (whole_disk ? syncfs(fd) : fsync(fd)) == 0 || errno == EINVAL;
}

void wf_os_write_back(int fd, uint64_t offset, uint64_t size)
{
    sync_file_range(fd, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
}

void wf_os_drop_cached(int fd)
{
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

void *wf_os_map(int fd, size_t size)
{
    void *address = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    return address == MAP_FAILED ? NULL : address;
}

void wf_os_unmap(const void *address, size_t size)
{
    munmap((void *)address, size);
}

void wf_os_unpin(const void *address, size_t size)
{
    size_t skew = (uintptr_t)address % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (size)
        madvise((char *)address - skew, size + skew, MADV_DONTNEED);
}

bool wf_os_lock(int fd, bool is_shared)
{
    return flock(fd, (is_shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0;
}

bool wf_os_lock_range(int fd, uint64_t offset, uint64_t size)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = (off_t)offset, .l_len = (off_t)size};
    if (fcntl(fd, F_OFD_SETLK, &range) == 0)
        return true;
    if (errno == EACCES)
        errno = EAGAIN;
    return false;
}

bool wf_os_range_is_locked(int fd, uint64_t offset, uint64_t size)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = (off_t)offset, .l_len = (off_t)size};
    return fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

bool wf_os_rename(const char *path, const char *source)
{
    if (rename(source, path) == 0)
        return true;
    if (errno == ENOTEMPTY)
        errno = EEXIST;
    return false;
}

bool wf_os_hard_link(const char *path, const char *source)
{
    return link(source, path) == 0;
}

bool wf_os_symlink(const char *path, const char *target)
{
    return symlink(target, path) == 0;
}

bool wf_os_read_link(char target[WF_PATH_SIZE], const char *path)
{
    ssize_t size = readlink(path, target, WF_PATH_SIZE - 1);
    target[size > 0 ? size : 0] = '\0';
    return size > 0;
}

void wf_os_touch(const char *path, uint64_t time)
{
    struct timespec moment = {(time_t)(time / WF_SECOND), (long)(time % WF_SECOND)};
    utimensat(AT_FDCWD, path, time ? (struct timespec[]){moment, moment} : NULL, 0);
}

bool wf_os_remove_file(const char *path)
{
    return unlink(path) == 0;
}

bool wf_os_remove_folder(const char *path)
{
    return rmdir(path) == 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

bool wf_remove(const char *path)
{
    if (unlink(path) == 0 || errno == ENOENT)
        return true;
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return wf_lstat(path).kind == WF_NO_FILE;
}

bool wf_os_make_folder(const char *path, unsigned mode)
{
    return mkdir(path, mode) == 0;
}

bool wf_os_make_unique_folder(char *path)
{
    return mkdtemp(path);
}

void *wf_os_folder_open(const char *path)
{
    return opendir(path);
}

const char *wf_os_folder_next(void *folder, wf_file_kind *kind)
{
    const struct dirent *entry;
    do
        entry = readdir(folder);
    while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
    if (!entry)
        return NULL;
    /* Most file systems tell the kind with the name, which spares a call for each file. */
    if (kind && entry->d_type != DT_UNKNOWN)
        *kind = kind_of((mode_t)DTTOIF(entry->d_type));
    else if (kind)
        *kind = describe(dirfd(folder), entry->d_name, AT_SYMLINK_NOFOLLOW).kind;
    return entry->d_name;
}

void wf_os_folder_close(void *folder)
{
    closedir(folder);
}

char **wf_os_glob(const char *pattern)
{
    glob_t found = {0};
    int result = glob(pattern, 0, NULL, &found);
    size_t count = result == 0 ? found.gl_pathc : 0, size = (count + 1) * sizeof(char *);
    for (size_t i = 0; i < count; i++)
        size += strlen(found.gl_pathv[i]) + 1;
    char **paths = result == GLOB_NOSPACE ? NULL : calloc(1, size);
    for (size_t i = 0; paths && i < count; i++) {
        paths[i] = i ? strchr(paths[i - 1], '\0') + 1 : (char *)(paths + count + 1);
        stpcpy(paths[i], found.gl_pathv[i]);
    }
    globfree(&found);
    return paths;
}

bool wf_os_working_folder(char folder[WF_PATH_SIZE], const char *path)
{
    (void)path;
    return getcwd(folder, WF_PATH_SIZE);
}

bool wf_os_real_path(char real[WF_PATH_SIZE], const char *path)
{
    return realpath(path, real);
}

wf_disk wf_os_disk(const char *folder)
{
    enum { WSL_1_DRIVE_MAGIC = 0x53464846 };
    struct statvfs disk;
    struct statfs system;
    if (statvfs(folder, &disk) != 0 || statfs(folder, &system) != 0)
        return (wf_disk){.free = UINT64_MAX};
    bool is_shared = system.f_type == V9FS_MAGIC || system.f_type == WSL_1_DRIVE_MAGIC;
    /* A file system that has no size, as some FUSE ones have none, is not a full one. */
    return (wf_disk){.free = disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX,
                     .is_in_memory = system.f_type == TMPFS_MAGIC,
                     .is_windows_drive =
                         is_shared && strncmp(folder, "/mnt/", strlen("/mnt/")) == 0,
                     .runs_programs = !(disk.f_flag & (ST_NOEXEC | ST_RDONLY))};
}
