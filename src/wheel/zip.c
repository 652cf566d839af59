#include "wheel/zip.h"

#include "base/file.h"
#include "base/table.h"
#include "base/units.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

enum { STORED = 0, DEFLATED = 8 };

#define damaged(s, ...) wf_fail(s, WHEELFIT_INVALID, __VA_ARGS__)

enum { END_SIZE = 22, LOCATOR_SIZE = 20, END64_SIZE = 56, ENTRY_SIZE = 46, ENCRYPTED = 0x41 };

#define DIRECTORY_LIMIT (128 * WF_MIB)
#define UNPACKED_LIMIT (64 * WF_GIB)

struct directory {
    uint64_t offset, size, count;
    uint64_t end; /* where the records that describe it start */
};

static int read_bytes(wf_scope *s, wf_bytes *bytes, const wf_zip *zip, uint64_t offset,
                      uint64_t size)
{
    if (offset > zip->source.size || size > zip->source.size - offset)
        return damaged(s, "the archive points past its own end");
    char *data = wf_alloc(s, size + 1);
    *bytes = (wf_bytes){data, size};
    return size ? zip->source.read(s, data, zip->source.context, offset, size) : WHEELFIT_OK;
}

/* Replaces each saturated field, in order, from the ZIP64 record among the `extra` fields. */
static bool widen(wf_bytes extra, uint64_t *const *fields, size_t count)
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
    WF_TRY(read_bytes(scratch, &tail, zip, start, size));
    for (;; at--) {
        if (at > size)
            return damaged(s, "it is truncated, or not a zip archive");
        end = wf_bytes_from(tail, at);
        if (wf_bytes_start_with(end, "PK\5\6"))
            break;
    }
    if (end.size != (size_t)END_SIZE + wf_u16_at(end, 20))
        return damaged(s, "the archive does not end where it says");
    *directory =
        (struct directory){wf_u32_at(end, 16), wf_u32_at(end, 12), wf_u16_at(end, 10), start + at};

    wf_bytes end64 = wf_bytes_from(tail, at - LOCATOR_SIZE - END64_SIZE);
    if (wf_bytes_start_with(end64, "PK\6\6") &&
        wf_bytes_start_with(wf_bytes_from(end64, END64_SIZE), "PK\6\7"))
        *directory =
            (struct directory){wf_u64_at(end64, 48), wf_u64_at(end64, 40), wf_u64_at(end64, 32),
                               start + at - LOCATOR_SIZE - END64_SIZE};

    if (directory->size > directory->end || directory->offset != directory->end - directory->size)
        return damaged(s, "the archive's directory is not where it says");
    if (directory->size > DIRECTORY_LIMIT)
        return damaged(s, "the archive's directory is larger than the limit of %s",
                       wf_size_text(s, DIRECTORY_LIMIT));
    return WHEELFIT_OK;
}

static int check_name(wf_scope *s, const char *name, size_t length)
{
    bool is_folder = wf_ends_with(name, "/");
    const char *fault =
        WF_ON_WINDOWS && !strstr(name, "../") ? wf_path_fault_on_windows(name) : NULL;
    if (fault)
        return damaged(s, "the member `%s` cannot be a file on Windows: %s", name, fault);
    if (strlen(name) != length || !wf_is_utf8((wf_bytes){name, length}) ||
        !wf_path_is_confined(is_folder ? wf_copy_bytes(s, name, length - 1) : name))
        return damaged(s, "the member `%s` would land outside the install folder", name);
    return WHEELFIT_OK;
}

static int parse_entry(wf_scope *s, wf_zip_member *member, wf_bytes *entries)
{
    wf_bytes entry = *entries;
    size_t name_size = wf_u16_at(entry, 28), extra_size = wf_u16_at(entry, 30);
    size_t size = ENTRY_SIZE + name_size + extra_size + wf_u16_at(entry, 32);
    if (!wf_bytes_start_with(entry, "PK\1\2") || entry.size < size)
        return damaged(s, "the archive's directory is damaged");
    *entries = wf_bytes_from(entry, size);

    unsigned method = wf_u16_at(entry, 10), mode = wf_u16_at(entry, 40);
    *member = (wf_zip_member){
        .name = wf_copy_bytes(s, entry.data + ENTRY_SIZE, name_size),
        .offset = wf_u32_at(entry, 42),
        .packed_size = wf_u32_at(entry, 20),
        .size = wf_u32_at(entry, 24),
        .crc = wf_u32_at(entry, 16),
        .deflated = method == DEFLATED,
        .executable = mode & 0111,
    };
    WF_TRY(check_name(s, member->name, name_size));
    if (!widen(wf_bytes_slice(entry, ENTRY_SIZE + name_size, extra_size),
               (uint64_t *[]){&member->size, &member->packed_size, &member->offset}, 3))
        return damaged(s, "`%s` lacks its ZIP64 sizes", member->name);
    /* The kinds of file, as a Unix mode has them. */
    enum { KIND_BITS = 0170000, REGULAR = 0100000, FOLDER = 0040000 };
    if ((mode & KIND_BITS) && (mode & KIND_BITS) != REGULAR && (mode & KIND_BITS) != FOLDER)
        return damaged(s, "`%s` is a link or a special file", member->name);
    if ((wf_u16_at(entry, 8) & ENCRYPTED) || (!member->deflated && method != STORED))
        return damaged(s, "`%s` is encrypted, or packed by an unknown method", member->name);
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
            return damaged(s, "`%s` overlaps another part of the archive", member->name);
        if (__builtin_sub_overflow(room, member->size, &room))
            return damaged(s, "it unpacks to more than the limit of %s",
                           wf_size_text(s, UNPACKED_LIMIT));
        member->end = end;
    }
    return end == 0 ? WHEELFIT_OK : damaged(s, "there is data before the archive");
}

static int check_distinct(wf_scope *s, wf_zip *zip)
{
    WF_SCOPE(scratch, s);
    WF_SORT(zip->members, wf_by_string);
    WF_EACH (member, zip->members) {
        if (member != zip->members.items && wf_equal(member->name, member[-1].name))
            return damaged(s, "`%s` is in the archive twice", member->name);
        char *folder = wf_copy(scratch, member->name);
        for (char *slash; (slash = strrchr(folder, '/'));) {
            *slash = '\0';
            if (wf_zip_find(zip, folder))
                return damaged(s, "`%s` is both a file and a folder", folder);
        }
    }
    return WHEELFIT_OK;
}

/* Names that differ in other letters than ASCII's are found when the second file is created. */
static int check_distinct_in_any_case(wf_scope *s, const wf_zip *zip)
{
    WF_SCOPE(scratch, s);
    wf_table seen = {0};
    WF_EACH (member, zip->members) {
        if (wf_ends_with(member->name, "/"))
            continue;
        const char *lower = wf_lower(scratch, member->name);
        const char *first = *WF_MEMO(scratch, &seen, wf_bytes_of(lower), member->name);
        if (first != member->name)
            return damaged(s, "`%s` and `%s` differ only in case, so here they would be one file",
                           first, member->name);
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
    WF_TRY(read_bytes(scratch, &entries, zip, directory.offset, directory.size));
    while (entries.size) {
        wf_zip_member member;
        WF_TRY(parse_entry(s, &member, &entries));
        WF_PUSH(s, &zip->members, member);
    }
    if (zip->members.count != directory.count)
        return damaged(s, "the archive miscounts its members");
    WF_TRY(assign_spans(s, zip, directory.offset));
    WF_TRY(check_distinct(s, zip));
    return WF_NAMES_IGNORE_CASE ? check_distinct_in_any_case(s, zip) : WHEELFIT_OK;
}

static int read_file(wf_scope *s, void *bytes, void *fd, uint64_t offset, size_t size)
{
    if (wf_os_read_at(*(int *)fd, bytes, size, offset))
        return WHEELFIT_OK;
    return errno ? wf_fail_errno(s, "cannot read the archive")
                 : damaged(s, "the archive is truncated");
}

int wf_zip_open_file(wf_scope *s, wf_zip *zip, const char *path)
{
    int *fd = WF_NEW(s, int);
    WF_TRY(wf_file_open(s, fd, path, WF_OPEN_READ));
    return wf_zip_open(s, zip, (wf_zip_source){read_file, fd, wf_fstat(*fd).size});
}

const wf_zip_member *wf_zip_find(const wf_zip *zip, const char *name)
{
    return WF_FIND(zip->members, &name, wf_by_string);
}

enum { HEADER_SIZE = 30, HAS_DESCRIPTOR = 8, CHUNK_SIZE = 256 * 1024 };

#define TEXT_LIMIT (64 * WF_MIB)

struct extraction {
    const wf_zip_member *member;
    wf_zip_sink *sink;
    void *context;
    uint64_t size;
    uint32_t crc;
    struct inflate_state *inflater; /* ISA-L's, which is twice as fast as zlib; NULL if stored */
    unsigned char *output;
    size_t output_size;
    bool ended;
};

static bool descriptor_agrees(wf_bytes descriptor, const wf_zip_member *member)
{
    if (descriptor.size % 8 == 0 && wf_bytes_start_with(descriptor, "PK\7\10"))
        descriptor = wf_bytes_from(descriptor, 4);
    size_t width = descriptor.size == 12 ? 4 : 8;
    return descriptor.size == 4 + 2 * width && wf_u32_at(descriptor, 0) == member->crc &&
           wf_number_at(descriptor, 4, width) == member->packed_size &&
           wf_number_at(descriptor, 4 + width, width) == member->size;
}

static int find_data(wf_scope *s, uint64_t *start, const wf_zip *zip, const wf_zip_member *member)
{
    wf_bytes header, variable, rest;
    WF_TRY(read_bytes(s, &header, zip, member->offset, HEADER_SIZE));
    size_t name_size = wf_u16_at(header, 26);
    WF_TRY(read_bytes(s, &variable, zip, member->offset + HEADER_SIZE,
                      name_size + wf_u16_at(header, 28)));
    *start = member->offset + HEADER_SIZE + variable.size;
    uint64_t data_end = *start + member->packed_size;

    bool agrees = wf_bytes_start_with(header, "PK\3\4") && name_size == strlen(member->name) &&
                  wf_bytes_start_with(variable, member->name) && data_end <= member->end &&
                  wf_u16_at(header, 8) == (member->deflated ? DEFLATED : STORED);
    if (agrees && (wf_u16_at(header, 6) & HAS_DESCRIPTOR)) {
        WF_TRY(read_bytes(s, &rest, zip, data_end, WF_MIN(member->end - data_end, 32)));
        agrees = descriptor_agrees(rest, member);
    } else if (agrees) {
        uint64_t packed_size = wf_u32_at(header, 18), size = wf_u32_at(header, 22);
        agrees =
            widen(wf_bytes_from(variable, name_size), (uint64_t *[]){&size, &packed_size}, 2) &&
            size == member->size && packed_size == member->packed_size &&
            wf_u32_at(header, 14) == member->crc && data_end == member->end;
    }
    return agrees ? WHEELFIT_OK
                  : damaged(s, "the headers of `%s` disagree with each other", member->name);
}

static int deliver(wf_scope *s, struct extraction *x, const void *bytes, size_t size)
{
    if (size > x->member->size - x->size)
        return damaged(s, "`%s` unpacks past its declared size", x->member->name);
    x->size += size;
    x->crc = crc32_gzip_refl(x->crc, bytes, size);
    return x->sink(s, x->context, bytes, size);
}

static int take_packed(wf_scope *s, void *context, const void *bytes, size_t size)
{
    struct extraction *x = context;
    struct inflate_state *state = x->inflater;
    if (!state)
        return deliver(s, x, bytes, size);
    state->next_in = (uint8_t *)bytes;
    state->avail_in = (uint32_t)size;
    do {
        state->next_out = x->output;
        state->avail_out = (uint32_t)x->output_size;
        bool is_sound = !x->ended && isal_inflate(state) == ISAL_DECOMP_OK;
        x->ended = state->block_state == ISAL_BLOCK_FINISH;
        /* No byte may follow the end. ISA-L reads ahead, and may be keeping one among its bits. */
        if (!is_sound || (x->ended && (state->avail_in || state->read_in_length >= 8)))
            return damaged(s, "the data of `%s` is damaged", x->member->name);
        WF_TRY(deliver(s, x, x->output, x->output_size - state->avail_out));
    } while (state->avail_in || (!state->avail_out && !x->ended));
    return WHEELFIT_OK;
}

int wf_zip_copy_packed(wf_scope *s, const wf_zip *zip, const wf_zip_member *member,
                       wf_zip_sink *sink, void *context)
{
    WF_SCOPE(scratch, s);
    uint64_t offset;
    WF_TRY(find_data(scratch, &offset, zip, member));
    unsigned char *input = wf_alloc(scratch, WF_MIN(member->packed_size, (uint64_t)CHUNK_SIZE));
    for (uint64_t end = offset + member->packed_size; offset < end; offset += CHUNK_SIZE) {
        size_t size = WF_MIN(end - offset, (uint64_t)CHUNK_SIZE);
        WF_TRY(wf_check_cancel(s));
        WF_TRY(zip->source.read(s, input, zip->source.context, offset, size));
        WF_TRY(sink(s, context, input, size));
    }
    return WHEELFIT_OK;
}

int wf_zip_extract(wf_scope *s, const wf_zip *zip, const wf_zip_member *member, wf_zip_sink *sink,
                   void *context)
{
    WF_SCOPE(scratch, s);
    struct extraction x = {.member = member, .sink = sink, .context = context};
    if (member->deflated) {
        /* Zeroing its 85 KiB would take longer than inflating a small file. */
        x.inflater = wf_require(s, malloc(sizeof *x.inflater));
        wf_defer(scratch, free, x.inflater);
        isal_inflate_init(x.inflater);
        x.output_size = WF_MIN(member->size + 1, (uint64_t)CHUNK_SIZE);
        x.output = wf_alloc(scratch, x.output_size);
    }
    WF_TRY(wf_zip_copy_packed(s, zip, member, take_packed, &x));
    if (x.size != member->size || x.crc != member->crc || x.ended != member->deflated)
        return damaged(s, "`%s` fails its size or CRC check", member->name);
    return WHEELFIT_OK;
}

typedef struct {
    const char *path;
    int fd;
} output_file;

static int write_out(wf_scope *s, void *context, const void *bytes, size_t size)
{
    const output_file *file = context;
    if (!wf_write_all(file->fd, bytes, size))
        return wf_fail_errno(s, "cannot write %s", file->path);
    return WHEELFIT_OK;
}

int wf_zip_extract_file(wf_scope *s, const wf_zip *zip, const wf_zip_member *member,
                        const char *path)
{
    WF_SCOPE(scratch, s);
    output_file file = {.path = path};
    WF_TRY(wf_file_create(scratch, &file.fd, path, 0666));
    return wf_zip_extract(scratch, zip, member, write_out, &file);
}

static int append(wf_scope *s, void *buffer, const void *bytes, size_t size)
{
    wf_append_bytes(s, buffer, bytes, size);
    return WHEELFIT_OK;
}

int wf_zip_read_text(wf_scope *s, const char **text, const wf_zip *zip, const char *name)
{
    const wf_zip_member *member = wf_zip_find(zip, name);
    if (!member)
        return damaged(s, "it has no `%s`", name);
    if (member->size > TEXT_LIMIT)
        return damaged(s, "`%s` is larger than the limit of %s", name, wf_size_text(s, TEXT_LIMIT));
    wf_buffer buffer = {0};
    WF_TRY(wf_zip_extract(s, zip, member, append, &buffer));
    *text = wf_buffer_text(&buffer);
    return WHEELFIT_OK;
}
