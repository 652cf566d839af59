/* The central directory. */
#include "base/file.h"
#include "base/path.h"
#include "base/unicode.h"
#include "base/units.h"
#include "wheel/zip_format.h"

#include <unistd.h>

enum { END_SIZE = 22, LOCATOR_SIZE = 20, END64_SIZE = 56, ENTRY_SIZE = 46, ENCRYPTED = 0x41 };

#define DIRECTORY_LIMIT (128 * WF_MIB)
#define UNPACKED_LIMIT (64 * WF_GIB)

struct directory {
    uint64_t offset, size, count;
    uint64_t end; /* where the records that describe it start */
};

int wf_zip_read_bytes(wf_scope *s, wf_bytes *bytes, const wf_zip *zip, uint64_t offset,
                      uint64_t size)
{
    if (offset > zip->source.size || size > zip->source.size - offset)
        return wf_zip_damaged(s, "the archive points past its own end");
    char *data = wf_alloc(s, size + 1);
    *bytes = (wf_bytes){data, size};
    return size ? zip->source.read(s, data, zip->source.context, offset, size) : WHEELFIT_OK;
}

bool wf_zip_widen(wf_bytes extra, uint64_t *const *fields, size_t count)
{
    wf_bytes wide = {"", 0};
    for (; extra.size >= 4; extra = wf_bytes_from(extra, 4u + wf_u16_at(extra, 2)))
        if (wf_u16_at(extra, 0) == 1)
            wide = wf_bytes_slice(extra, 4, wf_u16_at(extra, 2));
    for (size_t i = 0; i < count; i++) {
        if (*fields[i] != UINT32_MAX)
            continue;
        if (wide.size < 8)
            return false;
        *fields[i] = wf_u64_at(wide, 0);
        wide = wf_bytes_from(wide, 8);
    }
    return true;
}

static int find_directory(wf_scope *s, struct directory *directory, const wf_zip *zip)
{
    WF_SCOPE(scratch, s);
    uint64_t size =
        WF_MIN(zip->source.size, (uint64_t)END64_SIZE + LOCATOR_SIZE + END_SIZE + UINT16_MAX);
    uint64_t start = zip->source.size - size, at = size - END_SIZE;
    wf_bytes tail, end;
    WF_TRY(wf_zip_read_bytes(scratch, &tail, zip, start, size));
    for (;; at--) {
        if (at > size)
            return wf_zip_damaged(s, "it is truncated, or not a zip archive");
        end = wf_bytes_from(tail, at);
        if (wf_bytes_start_with(end, "PK\5\6"))
            break;
    }
    if (end.size != (size_t)END_SIZE + wf_u16_at(end, 20))
        return wf_zip_damaged(s, "the archive does not end where it says");
    *directory =
        (struct directory){wf_u32_at(end, 16), wf_u32_at(end, 12), wf_u16_at(end, 10), start + at};

    wf_bytes end64 = wf_bytes_from(tail, at - LOCATOR_SIZE - END64_SIZE);
    if (wf_bytes_start_with(end64, "PK\6\6") &&
        wf_bytes_start_with(wf_bytes_from(end64, END64_SIZE), "PK\6\7"))
        *directory =
            (struct directory){wf_u64_at(end64, 48), wf_u64_at(end64, 40), wf_u64_at(end64, 32),
                               start + at - LOCATOR_SIZE - END64_SIZE};

    if (directory->size > directory->end || directory->offset != directory->end - directory->size)
        return wf_zip_damaged(s, "the archive's directory is not where it says");
    if (directory->size > DIRECTORY_LIMIT)
        return wf_zip_damaged(s, "the archive's directory is larger than the limit of %s",
                              wf_size_text(s, DIRECTORY_LIMIT));
    return WHEELFIT_OK;
}

static int check_name(wf_scope *s, const char *name, size_t length)
{
    bool is_folder = wf_ends_with(name, "/");
    if (strlen(name) != length || !wf_is_utf8((wf_bytes){name, length}) ||
        !wf_path_is_confined(is_folder ? wf_copy_bytes(s, name, length - 1) : name))
        return wf_zip_damaged(s, "the member `%s` would land outside the install folder", name);
    return WHEELFIT_OK;
}

static int parse_entry(wf_scope *s, wf_zip_member *member, wf_bytes *entries)
{
    wf_bytes entry = *entries;
    size_t name_size = wf_u16_at(entry, 28), extra_size = wf_u16_at(entry, 30);
    size_t size = ENTRY_SIZE + name_size + extra_size + wf_u16_at(entry, 32);
    if (!wf_bytes_start_with(entry, "PK\1\2") || entry.size < size)
        return wf_zip_damaged(s, "the archive's directory is damaged");
    *entries = wf_bytes_from(entry, size);

    unsigned method = wf_u16_at(entry, 10), mode = wf_u16_at(entry, 40);
    *member = (wf_zip_member){
        .name = wf_copy_bytes(s, entry.data + ENTRY_SIZE, name_size),
        .offset = wf_u32_at(entry, 42),
        .packed_size = wf_u32_at(entry, 20),
        .size = wf_u32_at(entry, 24),
        .crc = wf_u32_at(entry, 16),
        .deflated = method == WF_ZIP_DEFLATED,
        .executable = mode & 0111,
    };
    WF_TRY(check_name(s, member->name, name_size));
    if (!wf_zip_widen(wf_bytes_slice(entry, ENTRY_SIZE + name_size, extra_size),
                      (uint64_t *[]){&member->size, &member->packed_size, &member->offset}, 3))
        return wf_zip_damaged(s, "`%s` lacks its ZIP64 sizes", member->name);
    if ((mode & S_IFMT) && !S_ISREG(mode) && !S_ISDIR(mode))
        return wf_zip_damaged(s, "`%s` is a link or a special file", member->name);
    if ((wf_u16_at(entry, 8) & ENCRYPTED) || (!member->deflated && method != WF_ZIP_STORED))
        return wf_zip_damaged(s, "`%s` is encrypted, or packed by an unknown method", member->name);
    return WHEELFIT_OK;
}

static int by_offset(const void *a, const void *b)
{
    return WF_ORDER(((const wf_zip_member *)a)->offset, ((const wf_zip_member *)b)->offset);
}

/* Each member must fill its span exactly, which extraction checks; so nothing can hide between. */
static int assign_spans(wf_scope *s, wf_zip *zip, uint64_t end)
{
    WF_SORT(zip->members, by_offset);
    uint64_t room = UNPACKED_LIMIT;
    for (size_t i = zip->members.count; i-- > 0; end = zip->members.items[i].offset) {
        wf_zip_member *member = &zip->members.items[i];
        if (member->offset >= end || member->packed_size > end - member->offset)
            return wf_zip_damaged(s, "`%s` overlaps another part of the archive", member->name);
        if (__builtin_sub_overflow(room, member->size, &room))
            return wf_zip_damaged(s, "it unpacks to more than the limit of %s",
                                  wf_size_text(s, UNPACKED_LIMIT));
        member->end = end;
    }
    return end == 0 ? WHEELFIT_OK : wf_zip_damaged(s, "there is data before the archive");
}

static int check_distinct(wf_scope *s, wf_zip *zip)
{
    WF_SCOPE(scratch, s);
    WF_SORT(zip->members, wf_by_string);
    WF_EACH (member, zip->members) {
        if (member != zip->members.items && wf_equal(member->name, member[-1].name))
            return wf_zip_damaged(s, "`%s` is in the archive twice", member->name);
        char *folder = wf_copy(scratch, member->name);
        for (char *slash; (slash = strrchr(folder, '/'));) {
            *slash = '\0';
            if (wf_zip_find(zip, folder))
                return wf_zip_damaged(s, "`%s` is both a file and a folder", folder);
        }
    }
    return WHEELFIT_OK;
}

int wf_zip_open(wf_scope *s, wf_zip *zip, wf_zip_source source)
{
    WF_SCOPE(scratch, s);
    *zip = (wf_zip){.source = source};
    struct directory directory;
    wf_bytes entries;
    WF_TRY(find_directory(s, &directory, zip));
    WF_TRY(wf_zip_read_bytes(scratch, &entries, zip, directory.offset, directory.size));
    while (entries.size) {
        wf_zip_member member;
        WF_TRY(parse_entry(s, &member, &entries));
        WF_PUSH(s, &zip->members, member);
    }
    if (zip->members.count != directory.count)
        return wf_zip_damaged(s, "the archive miscounts its members");
    WF_TRY(assign_spans(s, zip, directory.offset));
    return check_distinct(s, zip);
}

static int read_file(wf_scope *s, void *bytes, void *fd, uint64_t offset, size_t size)
{
    ssize_t got = pread(*(int *)fd, bytes, size, (off_t)offset);
    if (got < 0)
        return wf_fail_errno(s, "cannot read the archive");
    return (size_t)got == size ? WHEELFIT_OK : wf_zip_damaged(s, "the archive is truncated");
}

int wf_zip_open_file(wf_scope *s, wf_zip *zip, const char *path)
{
    int *fd = WF_NEW(s, int);
    struct stat status;
    WF_TRY(wf_open(s, fd, path, O_RDONLY, 0));
    if (fstat(*fd, &status) != 0)
        return wf_fail_errno(s, "cannot read %s", path);
    return wf_zip_open(s, zip, (wf_zip_source){read_file, fd, (uint64_t)status.st_size});
}

const wf_zip_member *wf_zip_find(const wf_zip *zip, const char *name)
{
    return WF_FIND(zip->members, &name, wf_by_string);
}
