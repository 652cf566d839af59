#include "base/file.h"

#include "base/units.h"

#include <errno.h>
#include <inttypes.h>

bool wf_exists(const char *path)
{
    return wf_lstat(path).kind != WF_NO_FILE;
}

bool wf_is_file(const char *path)
{
    return wf_stat(path).kind == WF_REGULAR_FILE;
}

bool wf_is_folder(const char *path)
{
    return wf_stat(path).kind == WF_DIRECTORY;
}

bool wf_is_real_folder(const char *path)
{
    return wf_lstat(path).kind == WF_DIRECTORY;
}

uint64_t wf_file_size(const char *path)
{
    return wf_stat(path).size;
}

const char *wf_file_stamp(wf_scope *s, const char *path)
{
    wf_file_info file = wf_stat(path);
    if (file.kind == WF_NO_FILE)
        return "missing";
    return wf_format(s, "%" PRIu64 "@%" PRIu64 ".%09" PRIu64, file.size, file.modified / WF_SECOND,
                     file.modified % WF_SECOND);
}

const char *wf_file_strict_stamp(wf_scope *s, const char *path)
{
    uint64_t changed = wf_stat(path).changed;
    return wf_format(s, "%s %s %" PRIu64 ".%" PRIu64, path, wf_file_stamp(s, path),
                     changed / WF_SECOND, changed % WF_SECOND);
}

static void close_descriptor(void *fd)
{
    wf_os_close(&(int){(int)(intptr_t)fd});
}

void wf_close_with(wf_scope *s, int fd)
{
    if (fd >= 0)
        wf_defer(s, close_descriptor, (void *)(intptr_t)fd); // NOLINT(performance-no-int-to-ptr)
}

static int open_file(wf_scope *s, int *fd, const char *path, wf_open_mode how, unsigned mode)
{
    bool creates = how >= WF_OPEN_NEW;
    *fd = wf_os_open(path, how, mode);
    if (*fd < 0 && errno == ENOENT && creates) {
        WF_TRY(wf_folder_make(s, wf_path_parent(s, path)));
        *fd = wf_os_open(path, how, mode);
    }
    if (*fd < 0)
        return wf_fail_errno(s, "cannot %s %s", creates ? "write" : "read", path);
    wf_close_with(s, *fd);
    return WHEELFIT_OK;
}

int wf_file_open(wf_scope *s, int *fd, const char *path, wf_open_mode how)
{
    return open_file(s, fd, path, how, 0666);
}

int wf_file_create(wf_scope *s, int *fd, const char *path, unsigned mode)
{
    return open_file(s, fd, path, WF_OPEN_NEW, mode);
}

int wf_file_read(wf_scope *s, wf_bytes *content, const char *path, size_t limit)
{
    WF_SCOPE(scratch, s);
    int fd;
    WF_TRY(wf_file_open(scratch, &fd, path, WF_OPEN_READ));
    /* Only a first guess: files under /proc, and pipes, have no size. */
    uint64_t expected = wf_file_size(path);
    size_t size = 0, room = expected <= limit ? WF_MAX(expected + 1, 1024) : 0;
    char *data = wf_alloc(s, room + 1);
    for (ptrdiff_t got;
         room && size <= limit && (got = wf_os_read(fd, data + size, room - size)) != 0;) {
        if (got < 0)
            return wf_fail_errno(s, "cannot read %s", path);
        if ((size += (size_t)got) == room)
            data = memcpy(wf_alloc(s, (room *= 4) + 1), data, size);
    }
    if (!room || size > limit)
        return wf_fail(s, WHEELFIT_FAILED, "%s is larger than the limit of %s", path,
                       wf_size_text(s, limit));
    *content = (wf_bytes){data, size};
    return WHEELFIT_OK;
}

const char *wf_file_peek(wf_scope *s, const char *path)
{
    wf_bytes content;
    if (!wf_os_may_read(path) || wf_file_read(s, &content, path, WF_PEEK_LIMIT) != WHEELFIT_OK)
        return NULL;
    return content.data;
}

const char *wf_file_peek_in(wf_scope *s, const char *folder, const char *name)
{
    const char *path = wf_path_join(s, folder, name);
    return wf_is_file(path) ? wf_file_peek(s, path) : NULL;
}

static void unmap(void *resource)
{
    const wf_bytes *mapping = resource;
    wf_os_unmap(mapping->data, mapping->size);
}

int wf_file_map(wf_scope *s, wf_bytes *content, const char *path)
{
    WF_SCOPE(scratch, s);
    int fd;
    WF_TRY(wf_file_open(scratch, &fd, path, WF_OPEN_PEEK));
    wf_file_info file = wf_fstat(fd);
    if (file.kind != WF_REGULAR_FILE)
        return wf_fail(s, WHEELFIT_FAILED, "%s is not a regular file", path);
    *content = (wf_bytes){"", 0};
    if (file.size == 0)
        return WHEELFIT_OK;

    wf_bytes *mapping = WF_NEW(s, wf_bytes);
    *mapping = (wf_bytes){wf_os_map(fd, (size_t)file.size), (size_t)file.size};
    /* It is an allocation like any other, and no caller may take it for a missing file. */
    if (!mapping->data && errno == ENOMEM)
        wf_require(s, NULL);
    if (!mapping->data)
        return wf_fail_errno(s, "cannot map %s", path);
    wf_defer(s, unmap, mapping);
    *content = *mapping;
    return WHEELFIT_OK;
}

/* Opens a file beside `path` that goes with the scope unless it has been renamed. */
static int open_draft(wf_scope *s, int *fd, const char **draft, const char *path, unsigned mode)
{
    /* Not mkstemp, which ignores the umask; not a pid, which machines sharing a folder repeat. */
    unsigned long long unique;
    if (!wf_os_random(&unique, sizeof unique))
        return wf_fail_errno(s, "cannot name a file beside %s", path);
    *draft = wf_format(s, "%s/.draft-%llx", wf_path_parent(s, path), unique);
    wf_remove_with(s, *draft);
    if (wf_file_create(s, fd, *draft, mode) != WHEELFIT_OK)
        return wf_fail_errno(s, "cannot write %s", path);
    return WHEELFIT_OK;
}

int wf_file_write(wf_scope *s, const char *path, wf_bytes content, unsigned mode)
{
    WF_SCOPE(scratch, s);
    int fd;
    const char *draft;
    WF_TRY(open_draft(scratch, &fd, &draft, path, mode));
    if (!wf_write_all(fd, content.data, content.size) || !wf_flush(fd) ||
        !wf_os_rename(path, draft))
        return wf_fail_errno(s, "cannot write %s", path);
    return WHEELFIT_OK;
}

int wf_file_write_text(wf_scope *s, const char *path, const char *text)
{
    return wf_file_write(s, path, wf_bytes_of(text), 0666);
}

static bool copy_content(int to, int from)
{
    if (wf_os_clone(to, from))
        return true;
    char chunk[65536];
    ptrdiff_t size;
    while ((size = wf_os_read(from, chunk, sizeof chunk)) > 0)
        if (!wf_write_all(to, chunk, (size_t)size))
            return false;
    return size == 0 && wf_flush(to);
}

/* The umask applies to `mode`. */
static int copy_as(wf_scope *s, const char *path, const char *source, unsigned mode)
{
    WF_SCOPE(scratch, s);
    int from, to;
    const char *draft;
    WF_TRY(wf_file_open(scratch, &from, source, WF_OPEN_READ));
    WF_TRY(open_draft(scratch, &to, &draft, path, mode));
    if (!copy_content(to, from) || !wf_os_rename(path, draft))
        return wf_fail_errno(s, "cannot copy %s to %s", source, path);
    return WHEELFIT_OK;
}

static unsigned mode_of(const char *path)
{
    return wf_stat(path).mode & 0777;
}

bool wf_is_executable(const char *path)
{
    return mode_of(path) & 0100;
}

int wf_file_copy(wf_scope *s, const char *path, const char *source)
{
    return copy_as(s, path, source, wf_is_executable(source) ? 0777 : 0666);
}

int wf_file_move(wf_scope *s, const char *path, const char *source)
{
    WF_SCOPE(scratch, s);
    if (wf_os_rename(path, source))
        return WHEELFIT_OK;
    WF_TRY(wf_folder_make(scratch, wf_path_parent(scratch, path)));
    if (wf_os_rename(path, source))
        return WHEELFIT_OK;
    if (errno == EXDEV) {
        WF_TRY(copy_as(scratch, path, source, mode_of(source)));
        /* A rename could not lose the file in a power cut, so this must not either. */
        wf_strings copy = WF_STRINGS(scratch, path, wf_path_parent(scratch, path));
        WF_TRY(wf_sync(scratch, &copy));
        if (wf_os_remove_file(source))
            return WHEELFIT_OK;
    }
    return wf_fail_errno(s, "cannot move %s to %s", source, path);
}

int wf_file_link(wf_scope *s, const char *folder, const char *name, const char *target)
{
    const char *path = wf_path_join(s, folder, name);
    WF_TRY(wf_folder_make(s, folder));
    if (!wf_os_symlink(path, target) && errno != EEXIST)
        return wf_fail_errno(s, "cannot make the link %s", path);
    return WHEELFIT_OK;
}

int wf_file_copy_into(wf_scope *s, int fd, const char *path, const char *source)
{
    WF_SCOPE(scratch, s);
    int from;
    WF_TRY(wf_file_open(scratch, &from, source, WF_OPEN_READ));
    return copy_content(fd, from) ? WHEELFIT_OK
                                  : wf_fail_errno(s, "cannot copy %s to %s", source, path);
}

static int reflink(wf_scope *s, wf_sharing *sharing, const char *path, const char *source,
                   unsigned mode)
{
    WF_SCOPE(scratch, s);
    int from, to;
    WF_TRY(wf_file_open(scratch, &from, source, WF_OPEN_READ));
    WF_TRY(wf_file_create(scratch, &to, path, mode));
    sharing->lacks_reflinks = !wf_os_clone(to, from);
    if (!sharing->lacks_reflinks)
        return WHEELFIT_OK;
    /* Only a new file shows what the umask, a default ACL and a setgid folder make of it. */
    wf_os_remove_file(path);
    WF_TRY(wf_file_create(scratch, &to, path, 0777));
    sharing->fresh = wf_fstat(to);
    wf_os_remove_file(path);
    return WHEELFIT_OK;
}

/* A hard link has the owners and the mode of its source. */
static bool is_like_new(const wf_sharing *sharing, const char *source, unsigned mode)
{
    wf_file_info file = wf_stat(source), fresh = sharing->fresh;
    return file.kind != WF_NO_FILE && file.mode == (fresh.mode & mode) &&
           file.owner == fresh.owner && file.group == fresh.group;
}

int wf_file_share_as(wf_scope *s, wf_sharing *sharing, const char *path, const char *source,
                     unsigned mode)
{
    if (!sharing->lacks_reflinks)
        WF_TRY(reflink(s, sharing, path, source, mode));
    if (!sharing->lacks_reflinks)
        return WHEELFIT_OK;
    if (!is_like_new(sharing, source, mode))
        return copy_as(s, path, source, mode);
    if (wf_os_hard_link(path, source))
        return WHEELFIT_OK;
    if (errno == ENOENT)
        WF_TRY(wf_folder_make(s, wf_path_parent(s, path)));
    return wf_os_hard_link(path, source) ? WHEELFIT_OK : copy_as(s, path, source, mode);
}

int wf_file_share(wf_scope *s, wf_sharing *sharing, const char *path, const char *source)
{
    return wf_file_share_as(s, sharing, path, source, mode_of(source));
}

static int share_tree(wf_scope *s, const char *path, const char *source)
{
    WF_SCOPE(scratch, s);
    wf_file_kind kind = wf_stat(source).kind;
    if (kind == WF_REGULAR_FILE && !wf_os_hard_link(path, source))
        return wf_file_copy(scratch, path, source);
    if (kind != WF_DIRECTORY)
        return WHEELFIT_OK;
    WF_TRY(wf_check_cancel(s));
    WF_TRY(wf_folder_make(scratch, path));
    WF_EACH (name, wf_folder_list(scratch, source))
        WF_TRY(share_tree(scratch, wf_path_join(scratch, path, *name),
                          wf_path_join(scratch, source, *name)));
    return WHEELFIT_OK;
}

int wf_file_mirror(wf_scope *s, const char *folder, const char *name, const char *target)
{
    if (WF_MAKES_SYMLINKS)
        return wf_file_link(s, folder, name, target);
    const char *path = wf_path_join(s, folder, name);
    WF_TRY(wf_folder_make(s, folder));
    return wf_exists(path) ? WHEELFIT_OK : share_tree(s, path, target);
}

typedef enum { EXCLUSIVE, SHARED, ONE_BYTE } lock_kind;

static int lock(wf_scope *s, const char *path, const char *what, lock_kind kind, uint64_t offset)
{
    int fd;
    WF_TRY(wf_file_open(s, &fd, path, wf_is_folder(path) ? WF_OPEN_READ : WF_OPEN_KEEP));
    for (unsigned tries = 1;; tries++) {
        if (kind == ONE_BYTE ? wf_os_lock_range(fd, offset, 1) : wf_os_lock(fd, kind == SHARED))
            return WHEELFIT_OK;
        if (errno != EAGAIN)
            return wf_fail_errno(s, "cannot lock %s", path);
        if (tries == 50)
            wf_note(s, "Waiting for another process that is using %s", what);
        WF_TRY(wf_sleep(s, 0.02));
    }
}

int wf_file_lock(wf_scope *s, const char *path, const char *what)
{
    return lock(s, path, what, EXCLUSIVE, 0);
}

int wf_file_lock_shared(wf_scope *s, const char *path, const char *what)
{
    return lock(s, path, what, SHARED, 0);
}

int wf_file_lock_byte(wf_scope *s, const char *path, uint64_t offset, const char *what)
{
    return lock(s, path, what, ONE_BYTE, offset);
}

bool wf_file_try_lock(wf_scope *s, const char *path)
{
    int fd = wf_os_open(path, WF_OPEN_UPDATE, 0);
    wf_close_with(s, fd);
    return fd >= 0 && wf_os_lock(fd, false);
}

int wf_folder_make(wf_scope *s, const char *path)
{
    if (wf_is_folder(path))
        return WHEELFIT_OK;
    const char *parent = wf_path_parent(s, path);
    if (!wf_equal(parent, path))
        WF_TRY(wf_folder_make(s, parent));
    if (!wf_os_make_folder(path, 0777) && !(errno == EEXIST && wf_is_folder(path)))
        return wf_fail_errno(s, "cannot make the folder %s", path);
    return WHEELFIT_OK;
}

static wf_strings list(wf_scope *s, const char *path, bool only_folders, size_t most)
{
    WF_SCOPE(scratch, s);
    wf_strings names = {0};
    void *folder = wf_os_folder_open(path);
    /* No caller may take a lack of memory for an empty folder. */
    if (!folder && errno != ENOMEM)
        return names;
    wf_defer(scratch, wf_os_folder_close, wf_require(s, folder));
    wf_file_kind kind = WF_DIRECTORY;
    for (const char *name; (name = wf_os_folder_next(folder, only_folders ? &kind : NULL));) {
        if (most-- == 0)
            return (wf_strings){0};
        if (kind == WF_DIRECTORY)
            WF_PUSH(s, &names, wf_copy(s, name));
    }
    WF_SORT(names, wf_by_string);
    return names;
}

wf_strings wf_folder_list(wf_scope *s, const char *path)
{
    return list(s, path, false, SIZE_MAX);
}

wf_strings wf_subfolder_list(wf_scope *s, const char *path, size_t most)
{
    return list(s, path, true, most);
}

wf_strings wf_tree_list(wf_scope *s, const char *path)
{
    wf_file_kind kind = wf_lstat(path).kind;
    wf_strings paths = {0};
    if (kind == WF_DIRECTORY)
        WF_EACH (name, wf_folder_list(s, path))
            WF_EXTEND(s, &paths, wf_tree_list(s, wf_path_join(s, path, *name)));
    else if (kind != WF_NO_FILE)
        WF_PUSH(s, &paths, path);
    return paths;
}

wf_strings wf_glob(wf_scope *s, const char *pattern)
{
    wf_strings paths = {0};
    char **matches = wf_require(s, wf_os_glob(pattern));
    wf_defer(s, free, matches);
    wf_strings_extend(s, &paths, (const char *const *)matches);
    return paths;
}

static void remove_path(void *path)
{
    wf_remove(path);
}

void wf_remove_with(wf_scope *s, const char *path)
{
    wf_defer(s, remove_path, wf_copy(s, path));
}
