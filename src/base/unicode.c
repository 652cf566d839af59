#include "base/unicode.h"

static bool is_surrogate(uint32_t code_point)
{
    return code_point >= 0xD800 && code_point <= 0xDFFF;
}

bool wf_is_utf8(wf_bytes bytes)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)bytes.data, *end = at + bytes.size;
    while (at < end) {
        uint64_t eight = 0;
        if (end - at >= 8 && memcpy(&eight, at, 8) && !(eight & 0x8080808080808080)) {
            at += 8;
            continue;
        }
        uint32_t lead = *at++;
        if (lead < 0x80)
            continue;
        size_t more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
        if (lead < 0xC0 || lead > 0xF4 || (size_t)(end - at) < more)
            return false;
        uint32_t code_point = lead & (0x3Fu >> more);
        for (size_t i = 0; i < more; i++, at++) {
            if ((*at & 0xC0) != 0x80)
                return false;
            code_point = code_point << 6 | (*at & 0x3Fu);
        }
        if (code_point < least[more] || code_point > 0x10FFFF || is_surrogate(code_point))
            return false;
    }
    return true;
}

bool wf_has_control_character(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < 0x20 || *text == 0x7F)
            return true;
    return false;
}

void wf_append_code_point(wf_scope *s, wf_buffer *buffer, uint32_t code_point)
{
    static const unsigned char lead[] = {0, 0xC0, 0xE0, 0xF0};
    size_t more = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    unsigned char bytes[4];
    for (size_t i = more; i > 0; i--, code_point >>= 6)
        bytes[i] = (unsigned char)(0x80 | (code_point & 0x3F));
    bytes[0] = (unsigned char)(lead[more] | code_point);
    wf_append_bytes(s, buffer, bytes, more + 1);
}

static uint32_t utf16_unit(const char *at, bool big_endian)
{
    return (uint32_t)(unsigned char)at[!big_endian] << 8 | (unsigned char)at[big_endian];
}

static wf_bytes from_utf16(wf_scope *s, wf_bytes bytes, bool big_endian)
{
    wf_buffer text = {0};
    for (size_t i = 0; i + 2 <= bytes.size; i += 2) {
        uint32_t unit = utf16_unit(bytes.data + i, big_endian);
        uint32_t next = i + 4 <= bytes.size ? utf16_unit(bytes.data + i + 2, big_endian) : 0;
        if ((unit & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00) {
            unit = 0x10000 + ((unit & 0x3FF) << 10 | (next & 0x3FF));
            i += 2;
        }
        wf_append_code_point(s, &text, unit);
    }
    return (wf_bytes){wf_buffer_text(&text), text.size};
}

const char *wf_decode_text(wf_scope *s, wf_bytes bytes)
{
    if (wf_starts_with(bytes.data, "\xFF\xFE") || wf_starts_with(bytes.data, "\xFE\xFF"))
        bytes = from_utf16(s, bytes, bytes.data[0] == '\xFE');
    if (memchr(bytes.data, '\0', bytes.size) || !wf_is_utf8(bytes))
        return NULL;
    wf_skip(&bytes.data, "\xEF\xBB\xBF");
    return bytes.data;
}
