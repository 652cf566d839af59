/* One member: its local header, its data and its descriptor. */
#include "base/units.h"
#include "wheel/inflate.h"
#include "wheel/zip_format.h"

enum { HEADER_SIZE = 30, HAS_DESCRIPTOR = 8, CHUNK_SIZE = 256 * 1024 };

#define TEXT_LIMIT (64 * WF_MIB)

struct extraction {
    const wf_zip_member *member;
    wf_zip_sink *sink;
    void *context;
    uint64_t size;
    uint32_t crc;
    wf_inflater *inflater; /* NULL if it is stored */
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
    WF_TRY(wf_zip_read_bytes(s, &header, zip, member->offset, HEADER_SIZE));
    size_t name_size = wf_u16_at(header, 26);
    WF_TRY(wf_zip_read_bytes(s, &variable, zip, member->offset + HEADER_SIZE,
                             name_size + wf_u16_at(header, 28)));
    *start = member->offset + HEADER_SIZE + variable.size;
    uint64_t data_end = *start + member->packed_size;

    bool agrees = wf_bytes_start_with(header, "PK\3\4") && name_size == strlen(member->name) &&
                  wf_bytes_start_with(variable, member->name) && data_end <= member->end &&
                  wf_u16_at(header, 8) == (member->deflated ? WF_ZIP_DEFLATED : WF_ZIP_STORED);
    if (agrees && (wf_u16_at(header, 6) & HAS_DESCRIPTOR)) {
        WF_TRY(wf_zip_read_bytes(s, &rest, zip, data_end, WF_MIN(member->end - data_end, 32)));
        agrees = descriptor_agrees(rest, member);
    } else if (agrees) {
        uint64_t packed_size = wf_u32_at(header, 18), size = wf_u32_at(header, 22);
        agrees = wf_zip_widen(wf_bytes_from(variable, name_size),
                              (uint64_t *[]){&size, &packed_size}, 2) &&
                 size == member->size && packed_size == member->packed_size &&
                 wf_u32_at(header, 14) == member->crc && data_end == member->end;
    }
    return agrees ? WHEELFIT_OK
                  : wf_zip_damaged(s, "the headers of `%s` disagree with each other", member->name);
}

static int deliver(wf_scope *s, struct extraction *x, const void *bytes, size_t size)
{
    if (size > x->member->size - x->size)
        return wf_zip_damaged(s, "`%s` unpacks past its declared size", x->member->name);
    x->size += size;
    x->crc = wf_crc32(x->crc, bytes, size);
    return x->sink(s, x->context, bytes, size);
}

static int take_packed(wf_scope *s, void *context, const void *bytes, size_t size)
{
    struct extraction *x = context;
    wf_bytes input = {bytes, size};
    if (!x->inflater)
        return deliver(s, x, bytes, size);
    for (size_t made = x->output_size; input.size || (made == x->output_size && !x->ended);) {
        made = x->output_size;
        wf_inflate_state state =
            x->ended ? WF_INFLATE_DAMAGED : wf_inflate(x->inflater, &input, x->output, &made);
        if (state == WF_INFLATE_DAMAGED)
            return wf_zip_damaged(s, "the data of `%s` is damaged", x->member->name);
        x->ended = state == WF_INFLATE_ENDED;
        WF_TRY(deliver(s, x, x->output, made));
    }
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
        x.inflater = wf_inflater_open(scratch);
        x.output_size = WF_MIN(member->size + 1, (uint64_t)CHUNK_SIZE);
        x.output = wf_alloc(scratch, x.output_size);
    }
    WF_TRY(wf_zip_copy_packed(s, zip, member, take_packed, &x));
    if (x.size != member->size || x.crc != member->crc || x.ended != member->deflated)
        return wf_zip_damaged(s, "`%s` fails its size or CRC check", member->name);
    return WHEELFIT_OK;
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
        return wf_zip_damaged(s, "it has no `%s`", name);
    if (member->size > TEXT_LIMIT)
        return wf_zip_damaged(s, "`%s` is larger than the limit of %s", name,
                              wf_size_text(s, TEXT_LIMIT));
    wf_buffer buffer = {0};
    WF_TRY(wf_zip_extract(s, zip, member, append, &buffer));
    *text = wf_buffer_text(&buffer);
    return WHEELFIT_OK;
}
