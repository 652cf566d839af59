#include "wheel/stream.h"

#include "base/dynamic.h"
#include "base/file.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/stat.h>

// clang-format off
#define FUNCTIONS(X) \
    X(read_new) X(read_free) X(read_open_fd) X(read_open_memory) X(error_string) \
    X(read_support_filter_zstd) X(read_support_format_raw) X(read_support_format_tar) \
    X(read_next_header) X(read_data) X(filter_code) \
    X(entry_pathname) X(entry_symlink) X(entry_hardlink) X(entry_mode) X(entry_size)
// clang-format on

#define MEMBER(name) __typeof__(archive_##name) *name; // NOLINT(bugprone-macro-parentheses)

static struct {
    FUNCTIONS(MEMBER)
} lib;

static char failure[WF_LOAD_FAILURE_SIZE];

#ifdef WF_LINK_LIBARCHIVE

static void load(void)
{
#define FIND(name) lib.name = archive_##name;
    FUNCTIONS(FIND)
}

#else

static void load(void)
{
    void *library = dlopen("libarchive.so.13", RTLD_LAZY);
#define FIND(name) *(void **)&lib.name = wf_dynamic_find(failure, library, "archive_" #name);
    FUNCTIONS(FIND)
}

#endif

enum { BLOCK = 256 * 1024 };

struct wf_stream {
    struct archive *archive;
    char block[BLOCK];
};

static void release(void *archive)
{
    lib.read_free(archive);
}

static int start(wf_scope *s, wf_stream **stream)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (*failure)
        return wf_fail(s, WHEELFIT_FAILED, "cannot load libarchive, which reads conda's files: %s",
                       failure);
    *stream = WF_NEW(s, wf_stream);
    (*stream)->archive = wf_require(s, lib.read_new());
    wf_defer(s, release, (*stream)->archive);
    lib.read_support_filter_zstd((*stream)->archive);
    return WHEELFIT_OK;
}

/* It warns of a name that is not in the locale's charset, and then gives its bytes. */
static int check(wf_scope *s, const wf_stream *stream, la_ssize_t result)
{
    if (result >= ARCHIVE_OK || result == ARCHIVE_WARN)
        return WHEELFIT_OK;
    const char *cause = lib.error_string(stream->archive);
    return wf_fail(s, WHEELFIT_INVALID, "it is damaged: %s", cause ? cause : "it ends too soon");
}

int wf_stream_open_zstd(wf_scope *s, wf_stream **stream, wf_bytes packed)
{
    struct archive_entry *entry;
    WF_TRY(start(s, stream));
    struct archive *archive = (*stream)->archive;
    lib.read_support_format_raw(archive);
    WF_TRY(check(s, *stream, lib.read_open_memory(archive, packed.data, packed.size)));
    if (lib.filter_code(archive, 0) != ARCHIVE_FILTER_ZSTD)
        return wf_fail(s, WHEELFIT_INVALID, "it is not compressed with zstd");
    return check(s, *stream, lib.read_next_header(archive, &entry));
}

int wf_stream_open_tar(wf_scope *s, wf_stream **stream, const char *path)
{
    int fd;
    WF_TRY(wf_file_open(s, &fd, path, WF_OPEN_READ));
    WF_TRY(start(s, stream));
    lib.read_support_format_tar((*stream)->archive);
    return check(s, *stream, lib.read_open_fd((*stream)->archive, fd, BLOCK));
}

int wf_stream_next(wf_scope *s, wf_tar_member *member, wf_stream *stream)
{
    struct archive_entry *entry;
    int result = lib.read_next_header(stream->archive, &entry);
    *member = (wf_tar_member){0};
    if (result == ARCHIVE_EOF)
        return WHEELFIT_OK;
    WF_TRY(check(s, stream, result));
    const char *name = lib.entry_pathname(entry), *hard = lib.entry_hardlink(entry),
               *target = hard ? hard : lib.entry_symlink(entry);
    mode_t mode = lib.entry_mode(entry);
    *member = (wf_tar_member){.name = wf_copy(s, name ? name : ""),
                              .target = wf_copy(s, target ? target : ""),
                              .kind = hard            ? WF_TAR_HARD_LINK
                                      : S_ISLNK(mode) ? WF_TAR_SYMLINK
                                      : S_ISREG(mode) ? WF_TAR_FILE
                                      : S_ISDIR(mode) ? WF_TAR_FOLDER
                                                      : WF_TAR_OTHER,
                              .size = (uint64_t)lib.entry_size(entry),
                              .executable = mode & S_IXUSR};
    return WHEELFIT_OK;
}

int wf_stream_read(wf_scope *s, wf_bytes *block, wf_stream *stream)
{
    la_ssize_t size = lib.read_data(stream->archive, stream->block, BLOCK);
    WF_TRY(check(s, stream, size < 0 ? ARCHIVE_FATAL : size));
    *block = (wf_bytes){stream->block, (size_t)size};
    return wf_check_cancel(s);
}
