#include "wheel/stream.h"

#include "base/file.h"
#include "os/system.h"

#include <archive.h>
#include <archive_entry.h>
#define ZLIB_CONST
#include <zlib.h>

enum { BLOCK = 256 * 1024 };

struct wf_stream {
    struct archive *archive;
    char block[BLOCK];
};

static void release(void *archive)
{
    archive_read_free(archive);
}

static wf_stream *start(wf_scope *s)
{
    wf_stream *stream = WF_NEW(s, wf_stream);
    stream->archive = wf_require(s, archive_read_new());
    wf_defer(s, release, stream->archive);
    archive_read_support_filter_zstd(stream->archive);
    return stream;
}

/* It warns of a name that is not in the locale's charset, and then gives its bytes. */
static int check(wf_scope *s, const wf_stream *stream, la_ssize_t result)
{
    if (result >= ARCHIVE_OK || result == ARCHIVE_WARN)
        return WHEELFIT_OK;
    const char *cause = archive_error_string(stream->archive);
    return wf_fail(s, WHEELFIT_INVALID, "it is damaged: %s", wf_either(cause, "it ends too soon"));
}

int wf_stream_open_zstd(wf_scope *s, wf_stream **stream, wf_bytes packed)
{
    struct archive_entry *entry;
    struct archive *archive = (*stream = start(s))->archive;
    archive_read_support_format_raw(archive);
    WF_TRY(check(s, *stream, archive_read_open_memory(archive, packed.data, packed.size)));
    if (archive_filter_code(archive, 0) != ARCHIVE_FILTER_ZSTD)
        return wf_fail(s, WHEELFIT_INVALID, "it is not compressed with zstd");
    return check(s, *stream, archive_read_next_header(archive, &entry));
}

static int open_file(wf_scope *s, wf_stream *stream, const char *path)
{
    int fd;
    WF_TRY(wf_file_open(s, &fd, path, WF_OPEN_READ));
    archive_read_support_format_tar(stream->archive);
    return check(s, stream, archive_read_open_fd(stream->archive, fd, BLOCK));
}

int wf_stream_open_tar(wf_scope *s, wf_stream **stream, const char *path)
{
    return open_file(s, *stream = start(s), path);
}

/* libarchive skips a gzip's checksums, so zlib goes through each of its members beforehand. */
static int check_gzip(wf_scope *s, wf_stream *stream, wf_bytes rest)
{
    while (wf_bytes_start_with(rest, "\x1f\x8b")) {
        z_stream zlib = {0};
        int result = inflateInit2(&zlib, 16 + MAX_WBITS);
        while (result == Z_OK && wf_check_cancel(s) == WHEELFIT_OK) {
            zlib.next_in = (const Bytef *)rest.data + zlib.total_in;
            zlib.avail_in = (uInt)WF_MIN(rest.size - zlib.total_in, BLOCK);
            zlib.next_out = (Bytef *)stream->block;
            zlib.avail_out = BLOCK;
            result = inflate(&zlib, Z_NO_FLUSH);
        }
        const char *cause = wf_either(zlib.msg, "it ends too soon");
        rest = (wf_bytes){rest.data + zlib.total_in, rest.size - zlib.total_in};
        inflateEnd(&zlib);
        WF_TRY(wf_check_cancel(s));
        if (result != Z_STREAM_END)
            return wf_fail(s, WHEELFIT_INVALID, "it is damaged: %s", cause);
    }
    return WHEELFIT_OK;
}

int wf_stream_open_source(wf_scope *s, wf_stream **stream, const char *path)
{
    struct archive *archive = (*stream = start(s))->archive;
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_lzma(archive);
    archive_read_support_filter_lzip(archive);
    archive_read_support_format_zip_seekable(archive);
    /* libarchive drops a zip's name that the locale cannot spell, and gives a tar's as it is. */
    wf_bytes content;
    WF_TRY(wf_file_map(s, &content, path));
    WF_TRY(check_gzip(s, *stream, content));
    if (wf_bytes_start_with(content, "PK"))
        wf_defer(s, wf_os_utf8_end, wf_os_utf8_begin());
    return open_file(s, *stream, path);
}

static wf_tar_kind kind_of(struct archive_entry *entry)
{
    if (archive_entry_filetype(entry) == AE_IFREG)
        return WF_TAR_FILE;
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return WF_TAR_FOLDER;
    return archive_entry_filetype(entry) == AE_IFLNK ? WF_TAR_SYMLINK : WF_TAR_OTHER;
}

int wf_stream_next(wf_scope *s, wf_tar_member *member, wf_stream *stream)
{
    struct archive_entry *entry;
    int result = archive_read_next_header(stream->archive, &entry);
    *member = (wf_tar_member){0};
    if (result == ARCHIVE_EOF)
        return WHEELFIT_OK;
    WF_TRY(check(s, stream, result));
    const char *name = archive_entry_pathname(entry), *hard = archive_entry_hardlink(entry),
               *target = hard ? hard : archive_entry_symlink(entry);
    if (!name)
        return wf_fail(s, WHEELFIT_INVALID, "the name of one of its files cannot be read");
    *member =
        (wf_tar_member){.name = wf_copy(s, name),
                        .target = wf_copy(s, target ? target : ""),
                        .kind = hard ? WF_TAR_HARD_LINK : kind_of(entry),
                        .size = (uint64_t)archive_entry_size(entry),
                        .modified = (uint64_t)WF_MAX(archive_entry_mtime(entry), 0) * WF_SECOND,
                        .executable = archive_entry_perm(entry) & 0100};
    return WHEELFIT_OK;
}

int wf_stream_read(wf_scope *s, wf_bytes *block, wf_stream *stream)
{
    la_ssize_t size = archive_read_data(stream->archive, stream->block, BLOCK);
    WF_TRY(check(s, stream, size < 0 ? ARCHIVE_FATAL : size));
    *block = (wf_bytes){stream->block, (size_t)size};
    return wf_check_cancel(s);
}
