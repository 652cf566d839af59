#include "wheel/rewrite.h"

#include <minizip/zip.h>

#include "base/file.h"

enum { MADE_ON_UNIX = 3 << 8 | 20, UTF_8_NAME = 1 << 11, MEMORY_LEVEL = 8 };

typedef struct {
    wf_zip original;
    const char *old_stem, *new_stem; /* "name-version", which starts .dist-info and .data */
    zipFile output;
    const char *path;
    wf_record record;
} rewriter;

static const char *renamed(wf_scope *s, const rewriter *r, const char *name)
{
    const char *rest = name;
    bool is_versioned = wf_skip(&rest, r->old_stem) &&
                        (wf_starts_with(rest, ".dist-info/") || wf_starts_with(rest, ".data/"));
    return is_versioned ? wf_format(s, "%s%s", r->new_stem, rest) : name;
}

static int check_written(wf_scope *s, const rewriter *r, int result)
{
    return result == ZIP_OK ? WHEELFIT_OK : wf_fail_errno(s, "cannot write %s", r->path);
}

/* Every date is zip's first, so that the same wheel gives the same bytes. */
static int open_member(wf_scope *s, const rewriter *r, const char *name, const wf_zip_member *like,
                       bool is_raw)
{
    zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = 1980},
                         .external_fa = (uLong)(like->executable ? 0100755 : 0100644) << 16};
    return check_written(
        s, r,
        zipOpenNewFileInZip4_64(r->output, name, &info, NULL, 0, NULL, 0, NULL,
                                like->deflated ? Z_DEFLATED : 0, Z_DEFAULT_COMPRESSION, is_raw,
                                -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY, NULL, 0, MADE_ON_UNIX,
                                UTF_8_NAME, WF_MAX(like->size, like->packed_size) >= UINT32_MAX));
}

static int write_bytes(wf_scope *s, void *context, const void *bytes, size_t size)
{
    const rewriter *r = context;
    return check_written(s, r, zipWriteInFileInZip(r->output, bytes, (unsigned)size));
}

static int write_file(wf_scope *s, rewriter *r, const wf_new_file *file)
{
    const wf_zip_member *old = wf_zip_find(&r->original, file->name);
    wf_zip_member like = {.deflated = true, .executable = old && old->executable};
    WF_TRY(open_member(s, r, file->name, &like, false));
    WF_TRY(write_bytes(s, r, file->content.data, file->content.size));
    WF_PUSH(s, &r->record, wf_record_row_for(s, file->name, file->content));
    return check_written(s, r, zipCloseFileInZip(r->output));
}

static int write_text(wf_scope *s, rewriter *r, const char *name, const char *text)
{
    return write_file(s, r, &(wf_new_file){name, wf_bytes_of(text)});
}

static int copy_member(wf_scope *s, rewriter *r, const wf_record_row *row)
{
    const wf_zip_member *member = wf_zip_find(&r->original, row->path);
    if (!member)
        return wf_fail(s, WHEELFIT_INVALID, "RECORD lists `%s`, which is not there", row->path);
    const char *name = renamed(s, r, member->name);
    WF_TRY(open_member(s, r, name, member, true));
    WF_TRY(wf_zip_copy_packed(s, &r->original, member, write_bytes, r));
    WF_PUSH(s, &r->record, (wf_record_row){name, row->hash, row->size});
    return check_written(s, r, zipCloseFileInZipRaw64(r->output, member->size, member->crc));
}

static const char *with_version(wf_scope *s, const char *metadata, const wf_version *version)
{
    const char *value = wf_after(metadata, "\nVersion:");
    if (!value || !version)
        return metadata;
    return wf_format(s, "%.*s %s%s", (int)(value - metadata), metadata, version->text,
                     value + strcspn(value, "\r\n"));
}

static int write_members(wf_scope *s, rewriter *r, const wf_wheel_changes *changes)
{
    const char *info = wf_format(s, "%s.dist-info/", r->old_stem), *text;
    const char *metadata = wf_format(s, "%sMETADATA", info),
               *record = wf_format(s, "%sRECORD", info);
    const char *added =
        changes->added_name ? wf_format(s, "%s%s", info, changes->added_name) : NULL;
    wf_record rows;
    WF_TRY(wf_zip_read_text(s, &text, &r->original, record));
    WF_TRY(wf_record_parse(s, &rows, text));
    WF_KEEP_IF(row, rows, !WF_ANY(file, changes->files, wf_equal(file->name, row->path)));
    WF_EACH (file, changes->files)
        WF_TRY(write_file(s, r, file));
    /* The .dist-info goes last, where a ranged read finds it. */
    for (int pass = 0; pass < 2; pass++)
        WF_EACH (row, rows)
            if (wf_starts_with(row->path, info) == pass && !wf_starts_with(row->path, record) &&
                !wf_ends_with(row->path, "/") && !wf_equal(row->path, metadata) &&
                !wf_equal(row->path, added))
                WF_TRY(copy_member(s, r, row));
    WF_TRY(wf_zip_read_text(s, &text, &r->original, metadata));
    text = wf_either(changes->metadata, text);
    WF_TRY(write_text(s, r, renamed(s, r, metadata), with_version(s, text, changes->version)));
    return added ? write_text(s, r, renamed(s, r, added), changes->added_text) : WHEELFIT_OK;
}

static void abandon(void *resource)
{
    const rewriter *r = resource;
    if (r->output)
        zipClose(r->output, NULL);
}

static int begin(wf_scope *s, rewriter **r, const char *path)
{
    *r = WF_MAKE(s, rewriter, .path = path);
    if (!((*r)->output = zipOpen64(path, APPEND_STATUS_CREATE)))
        return wf_fail_errno(s, "cannot write %s", path);
    wf_defer(s, abandon, *r);
    return WHEELFIT_OK;
}

static int finish(wf_scope *s, rewriter *r, const char *dist_info)
{
    const char *record = wf_path_join(s, dist_info, "RECORD");
    WF_PUSH(s, &r->record, (wf_record_row){record, "", ""});
    WF_TRY(write_text(s, r, record, wf_record_text(s, &r->record)));
    int result = zipClose(r->output, NULL);
    r->output = NULL;
    return check_written(s, r, result);
}

int wf_wheel_rewrite(wf_scope *s, const char *path, const char *original,
                     const wf_wheel_changes *changes)
{
    WF_SCOPE(scratch, s);
    rewriter *r;
    const char *info, *folder;
    WF_TRY(wf_folder_temporary(scratch, &folder, wf_path_parent(scratch, path)));
    WF_TRY(begin(scratch, &r, wf_path_join(scratch, folder, "wheel")));
    WF_TRY(wf_zip_open_file(scratch, &r->original, original));
    WF_TRY(wf_wheel_find_dist_info(scratch, &info, &r->original));
    r->new_stem = r->old_stem = wf_copy_bytes(scratch, info, strlen(info) - strlen(".dist-info"));
    if (changes->version)
        r->new_stem =
            wf_format(scratch, "%s-%s", wf_copy_until(scratch, info, "-"), changes->version->text);
    WF_TRY(write_members(scratch, r, changes));
    WF_TRY(finish(scratch, r, wf_format(scratch, "%s.dist-info", r->new_stem)));
    return wf_file_move(s, path, r->path);
}

static int pack_file(wf_scope *s, rewriter *r, const char *path, const wf_wheel_file *file)
{
    enum { STEP = 1 << 20 };
    WF_SCOPE(scratch, s);
    wf_zip_member like = {.size = file->size, .deflated = true, .executable = wf_os_may_run(path)};
    char *block = wf_alloc(scratch, WF_MIN(file->size + 1, (uint64_t)STEP));
    int fd;
    WF_TRY(wf_file_open(scratch, &fd, path, WF_OPEN_READ));
    WF_TRY(open_member(s, r, file->path, &like, false));
    for (uint64_t left = file->size; left;) {
        ptrdiff_t size = wf_os_read(fd, block, WF_MIN(left, (uint64_t)STEP));
        if (size <= 0)
            return wf_fail_errno(s, "cannot read %s", path);
        WF_TRY(write_bytes(s, r, block, (size_t)size));
        WF_TRY(wf_check_cancel(s));
        left -= (uint64_t)size;
    }
    WF_PUSH(s, &r->record,
            (wf_record_row){file->path, file->hash, wf_format(s, "%zu", (size_t)file->size)});
    return check_written(s, r, zipCloseFileInZip(r->output));
}

int wf_wheel_pack(wf_scope *s, const char *path, const wf_wheel *wheel)
{
    WF_SCOPE(scratch, s);
    rewriter *r;
    WF_TRY(begin(scratch, &r, path));
    for (int pass = 0; pass < 2; pass++)
        WF_EACH (file, wheel->files)
            if (wf_path_is_inside(file->path, wheel->dist_info) == pass)
                WF_TRY(
                    pack_file(scratch, r, wf_path_join(scratch, wheel->folder, file->path), file));
    return finish(scratch, r, wheel->dist_info);
}

int wf_wheel_write_empty(wf_scope *s, const char **path, const char *folder, const char *name,
                         const wf_version *version, const char *headers)
{
    const char *stem = wf_format(s, "%s-%s", wf_replace(s, name, "-", "_"), version->text);
    const char *info = wf_format(s, "%s.dist-info", stem);
    WF_SCOPE(scratch, s);
    rewriter *r;
    WF_TRY(begin(scratch, &r, *path = wf_format(s, "%s/%s-py3-none-any.whl", folder, stem)));
    WF_TRY(write_text(s, r, wf_path_join(s, info, "METADATA"),
                      wf_format(s, "Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s", name,
                                version->text, headers)));
    WF_TRY(write_text(s, r, wf_path_join(s, info, "WHEEL"),
                      "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"));
    return finish(s, r, info);
}
