#include "base/unicode.h"

#include "base/bytes.h"

#include <iconv.h>
#include <strings.h>

#define NO_CONVERTER ((iconv_t)-1) // NOLINT(performance-no-int-to-ptr)

static size_t ascii_span(wf_bytes bytes)
{
    size_t at = 0;
    for (uint64_t eight; at + 8 <= bytes.size; at += 8) {
        memcpy(&eight, bytes.data + at, 8);
        if (eight & 0x8080808080808080)
            break;
    }
    while (at < bytes.size && (unsigned char)bytes.data[at] < 0x80)
        at++;
    return at;
}

size_t wf_utf8_span(wf_bytes bytes)
{
    size_t span = ascii_span(bytes);
    iconv_t converter = span < bytes.size ? iconv_open("WCHAR_T", "UTF-8") : NO_CONVERTER;
    if (converter == NO_CONVERTER)
        return span;
    for (; span < bytes.size; span += ascii_span(wf_bytes_from(bytes, span))) {
        wchar_t character;
        char *from = (char *)bytes.data + span, *to = (char *)&character;
        size_t left = WF_MIN(bytes.size - span, 4), room = sizeof character;
        iconv(converter, &from, &left, &to, &room);
        if (room || character > 0x10FFFF)
            break;
        span = (size_t)(from - bytes.data);
    }
    iconv_close(converter);
    return span;
}

bool wf_is_utf8(wf_bytes bytes)
{
    return wf_utf8_span(bytes) == bytes.size;
}

bool wf_has_control_character(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < 0x20 || *text == 0x7F)
            return true;
    return false;
}

const char *wf_marked_charset(wf_bytes bytes)
{
    if (bytes.size >= 4 && (wf_u32_at(bytes, 0) == 0xFEFF || wf_u32_at(bytes, 0) == 0xFFFE0000))
        return "UTF-32";
    if (wf_u16_at(bytes, 0) == 0xFEFF || wf_u16_at(bytes, 0) == 0xFFFE)
        return "UTF-16";
    return wf_bytes_start_with(bytes, "\xEF\xBB\xBF") ? "UTF-8" : NULL;
}

static bool convert(wf_scope *s, wf_bytes *bytes, const char *charset)
{
    size_t left = bytes->size, room = 3 * left;
    char *from = (char *)bytes->data, *text = wf_alloc(s, room + 1), *to = text;
    iconv_t converter = iconv_open("UTF-8", charset);
    if (converter == NO_CONVERTER)
        return false;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    *bytes = (wf_bytes){text, (size_t)(to - text)};
    return !left;
}

const char *wf_decode(wf_scope *s, wf_bytes bytes, const char *charset)
{
    bool is_text =
        strcasecmp(charset, "UTF-8") == 0 ? wf_is_utf8(bytes) : convert(s, &bytes, charset);
    if (!is_text || memchr(bytes.data, '\0', bytes.size))
        return NULL;
    wf_skip(&bytes.data, "\xEF\xBB\xBF");
    return bytes.data;
}

/* PEP 263's comment, in the first two lines. */
static const char *declared_charset(wf_scope *s, const char *text)
{
    for (int i = 0; i < 2 && text; i++, text = wf_after(text, "\n")) {
        const char *name = *text == '#' ? wf_after(wf_copy_until(s, text, "\n"), "coding") : NULL;
        if (!name || !wf_is_one_of(*name++, ":="))
            continue;
        name = wf_lower(s, wf_copy_while(s, wf_trim(s, name), WF_LETTERS WF_DIGITS "-_."));
        /* Python's spellings, as iconv has them. */
        name = wf_replace(s, wf_replace(s, name, "_", "-"), "latin-", "latin");
        if (*name)
            return name;
    }
    return "UTF-8";
}

const char *wf_decode_text(wf_scope *s, wf_bytes bytes)
{
    const char *marked = wf_marked_charset(bytes);
    return wf_decode(s, bytes, marked ? marked : declared_charset(s, bytes.data));
}
