/* Text in other charsets. Windows knows them by number, and knows no UTF-32. */
#include "os/system.h"
#include "os/windows.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns 0 for a name that we do not know. */
static UINT code_page_of(const char *charset)
{
    enum { ISO_8859 = 28590 };
    static const struct {
        const char *name;
        UINT number;
    } known[] = {{"utf8", CP_UTF8},  {"ascii", 20127},   {"us-ascii", 20127}, {"latin1", 28591},
                 {"koi8-r", 20866},  {"gbk", 936},       {"gb2312", 936},     {"gb18030", 54936},
                 {"shift-jis", 932}, {"shift_jis", 932}, {"euc-kr", 949},     {"big5", 950}};
    static const struct {
        const char *prefix;
        UINT base;
    } numbered[] = {{"cp", 0}, {"windows-", 0}, {"iso-8859-", ISO_8859}};
    for (size_t i = 0; i < ARRAYSIZE(known); i++)
        if (_stricmp(charset, known[i].name) == 0)
            return known[i].number;
    for (size_t i = 0; i < ARRAYSIZE(numbered); i++) {
        size_t length = strlen(numbered[i].prefix);
        if (_strnicmp(charset, numbered[i].prefix, length) == 0)
            return numbered[i].base + strtoul(charset + length, NULL, 10);
    }
    return 0;
}

/* Reads UTF-16 or UTF-32. Returns the number of units, or 0 if the bytes are no such text. */
static int read_units(wchar_t *wide, const unsigned char *bytes, size_t size, size_t width,
                      const char *order)
{
    /* Where the name gives no order, a byte order mark may. */
    bool is_big = *order ? _stricmp(order, "BE") == 0 : size >= width && bytes[width - 1] == 0xFF;
    int count = 0;
    for (size_t at = 0; size % width == 0 && at < size; at += width) {
        uint32_t code = 0;
        for (size_t i = 0; i < width; i++)
            code = code << 8 | bytes[at + (is_big ? i : width - 1 - i)];
        if (code > 0x10FFFF)
            return 0;
        if (code > 0xFFFF) {
            wide[count++] = (wchar_t)(0xD800 + ((code - 0x10000) >> 10));
            code = 0xDC00 + (code & 0x3FF);
        }
        wide[count++] = (wchar_t)code;
    }
    return count;
}

static int widen(wchar_t *wide, const char *bytes, size_t size, const char *charset)
{
    const size_t length = strlen("UTF-16");
    if (_strnicmp(charset, "UTF-16", length) == 0)
        return read_units(wide, (const unsigned char *)bytes, size, 2, charset + length);
    if (_strnicmp(charset, "UTF-32", length) == 0)
        return read_units(wide, (const unsigned char *)bytes, size, 4, charset + length);
    UINT page = code_page_of(charset);
    return page ? MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes, (int)size, wide, (int)size)
                : 0;
}

ptrdiff_t wf_os_to_utf8(char *text, const char *bytes, size_t size, const char *charset)
{
    if (!size)
        return 0;
    wchar_t *wide = size <= INT_MAX / 3 ? calloc(size, sizeof *wide) : NULL;
    int count = wide ? widen(wide, bytes, size, charset) : 0;
    int length = count ? WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, count, text,
                                             3 * (int)size, NULL, NULL)
                       : 0;
    free(wide);
    return length ? length : -1;
}
