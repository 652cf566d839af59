/* Charsets, and Unicode's spaces and other characters with no shape. base/text.h declares these. */
#include "base/text.h"

#include "os/system.h"

#include <stdio.h>

typedef struct {
    uint32_t first, last;
} range;

static const range line_breaks[] = {{0x0A, 0x0D}, {0x1C, 0x1E}, {0x85, 0x85}, {0x2028, 0x2029}};

static const range spaces[] = {
    {0x09, 0x0D},     {0x1C, 0x20},     {0x85, 0x85},     {0xA0, 0xA0},     {0x1680, 0x1680},
    {0x2000, 0x200A}, {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}};

/* Controls, joiners, marks of direction, fillers, variation selectors and tags. */
static const range shapeless[] = {
    {0x01, 0x08},     {0x0E, 0x1B},      {0x7F, 0x84},     {0x86, 0x9F},     {0xAD, 0xAD},
    {0x34F, 0x34F},   {0x61C, 0x61C},    {0x115F, 0x1160}, {0x180B, 0x180F}, {0x200B, 0x200F},
    {0x202A, 0x202E}, {0x2060, 0x206F},  {0x3164, 0x3164}, {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF},
    {0xFFA0, 0xFFA0}, {0xE0000, 0xE0FFF}};

/* The length of the first character, or 0 if it is not UTF-8 within the first `most` bytes. */
static size_t read_character(uint32_t *code, const char *text, size_t most)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = 2u + (*code >= 0xE0) + (*code >= 0xF0);
    if (*code < 0xC0 || *code > 0xF7 || length > most)
        return 0;
    *code &= 0x7Fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3Fu);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code >= smallest[length] && *code <= 0x10FFFF && !is_surrogate ? length : 0;
}

static size_t length_if_among(const char *text, const range *ranges, size_t count)
{
    uint32_t code;
    size_t length = read_character(&code, text, SIZE_MAX);
    for (size_t i = 0; i < count; i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return length;
    return 0;
}

size_t wf_line_break_length(const char *text)
{
    return wf_starts_with(text, "\r\n") ? 2
                                        : length_if_among(text, line_breaks, WF_COUNT(line_breaks));
}

size_t wf_space_length(const char *text)
{
    return length_if_among(text, spaces, WF_COUNT(spaces));
}

const char *wf_skip_spaces(const char *text)
{
    while (wf_space_length(text))
        text += wf_space_length(text);
    return text;
}

const char *wf_trim_spaces(wf_scope *s, const char *text)
{
    text = wf_skip_spaces(text);
    const char *end = text;
    for (const char *at = text; *at; at = wf_skip_spaces(at))
        end = ++at;
    return wf_copy_bytes(s, text, (size_t)(end - text));
}

bool wf_has_shapeless_character(const char *text)
{
    while (*text && !length_if_among(text, shapeless, WF_COUNT(shapeless)))
        text++;
    return *text;
}

/* A no-break space, for one, looks like a space and does not part two words. */
static bool is_invisible(const char *text)
{
    return length_if_among(text, shapeless, WF_COUNT(shapeless)) ||
           (wf_space_length(text) && !wf_is_one_of(*text, " \t\n") &&
            !wf_starts_with(text, "\r\n"));
}

char *wf_spell_invisible(char *shown, size_t size, const char *text)
{
    size_t used = 0;
    for (size_t length; *text; text += length) {
        uint32_t code = 0;
        char spelled[sizeof "<U+FFFFFFFF>"];
        length = read_character(&code, text, SIZE_MAX);
        length += !length;
        if (is_invisible(text))
            snprintf(spelled, sizeof spelled, "<U+%04X>", code);
        else
            snprintf(spelled, sizeof spelled, "%.*s", (int)length, text);
        if (used + strlen(spelled) >= size)
            break;
        memcpy(shown + used, spelled, strlen(spelled));
        used += strlen(spelled);
    }
    shown[used] = '\0';
    return shown;
}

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
    size_t span = 0, length;
    for (uint32_t code; (span += ascii_span(wf_bytes_from(bytes, span))) < bytes.size;
         span += length)
        if (!(length = read_character(&code, bytes.data + span, bytes.size - span)))
            break;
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
    char *text = wf_alloc(s, 3 * bytes->size + 1);
    ptrdiff_t size = wf_os_to_utf8(text, bytes->data, bytes->size, charset);
    *bytes = (wf_bytes){text, (size_t)WF_MAX(size, 0)};
    return size >= 0;
}

const char *wf_decode(wf_scope *s, wf_bytes bytes, const char *charset)
{
    bool is_text =
        wf_equal_any_case(charset, "UTF-8") ? wf_is_utf8(bytes) : convert(s, &bytes, charset);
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
