#include "base/text.h"

#include "os/system.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool wf_start_equal_any_case(const char *a, const char *b, size_t most)
{
    for (; most && (*a || *b); most--)
        if (lower(*a++) != lower(*b++))
            return false;
    return true;
}

const char *wf_find_last(const char *text, char c, size_t size)
{
    while (size--)
        if (text[size] == c)
            return text + size;
    return NULL;
}

bool wf_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool wf_contains_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

bool wf_matches_any(const char *text, const char *const *patterns)
{
    while (*patterns && !wf_wildcard_match(*patterns, text))
        patterns++;
    return *patterns;
}

bool wf_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

bool wf_has_only_ascii_of(const char *text, const char *characters)
{
    while ((unsigned char)*text >= 0x80 || wf_is_one_of(*text, characters))
        text++;
    return !*text;
}

bool wf_skip(const char **cursor, const char *prefix)
{
    if (!wf_starts_with(*cursor, prefix))
        return false;
    *cursor += strlen(prefix);
    return true;
}

bool wf_skip_number(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    uint64_t number = 0;
    for (; wf_is_digit(*at); at++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *at - '0', &number))
            return false;
    if (at == *cursor)
        return false;
    *cursor = at;
    *value = number;
    return true;
}

bool wf_switch_parse(bool *on, const char *text)
{
    static const char *const words[] = {"0",   "1",  "false", "true", "no", "yes",
                                        "off", "on", "f",     "t",    "n",  "y"};
    for (size_t i = 0; i < WF_COUNT(words); i++)
        if (wf_equal_any_case(text, words[i])) {
            *on = i % 2;
            return true;
        }
    return false;
}

const char *wf_after(const char *text, const char *marker)
{
    const char *found = text ? strstr(text, marker) : NULL;
    return found ? found + strlen(marker) : NULL;
}

uint64_t wf_number_after(const char *text, const char *marker)
{
    uint64_t number = 0;
    const char *digits = wf_after(text, marker);
    return digits && wf_skip_number(&digits, &number) ? number : 0;
}

char *wf_copy(wf_scope *s, const char *text)
{
    return wf_copy_bytes(s, text, strlen(text));
}

char *wf_copy_bytes(wf_scope *s, const void *bytes, size_t size)
{
    return memcpy(wf_alloc(s, size + 1), bytes, size);
}

char *wf_copy_until(wf_scope *s, const char *text, const char *stops)
{
    return wf_copy_bytes(s, text, strcspn(text, stops));
}

char *wf_copy_while(wf_scope *s, const char *text, const char *characters)
{
    return wf_copy_bytes(s, text, strspn(text, characters));
}

char *wf_format(wf_scope *s, const char *format, ...)
{
    char small[512];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(small, sizeof small, format, arguments);
    va_end(arguments);

    size_t size = length > 0 ? (size_t)length : 0;
    if (size < sizeof small)
        return wf_copy_bytes(s, small, size);
    char *text = wf_alloc(s, size + 1);
    va_start(arguments, format);
    vsnprintf(text, size + 1, format, arguments);
    va_end(arguments);
    return text;
}

char *wf_lower(wf_scope *s, const char *text)
{
    char *copy = wf_copy(s, text);
    for (char *c = copy; *c; c++)
        *c = (char)lower(*c);
    return copy;
}

char *wf_trim(wf_scope *s, const char *text)
{
    text += strspn(text, WF_SPACES);
    size_t length = strlen(text);
    while (length && wf_is_one_of(text[length - 1], WF_SPACES))
        length--;
    return wf_copy_bytes(s, text, length);
}

char *wf_replace(wf_scope *s, const char *text, const char *from, const char *to)
{
    wf_buffer result = {0};
    for (const char *found; (found = strstr(text, from)); text = found + strlen(from)) {
        wf_append_bytes(s, &result, text, (size_t)(found - text));
        wf_append(s, &result, to);
    }
    wf_append(s, &result, text);
    return result.data;
}

wf_strings wf_split(wf_scope *s, const char *text, const char *separators)
{
    wf_strings pieces = {0};
    while (text && *(text += strspn(text, separators))) {
        const char *piece = wf_copy_until(s, text, separators);
        WF_PUSH(s, &pieces, piece);
        text += strlen(piece);
    }
    return pieces;
}

const char *wf_join(wf_scope *s, const wf_strings *list, const char *separator)
{
    size_t size = 1, gap = strlen(separator);
    WF_EACH (item, *list)
        size += strlen(*item) + gap;
    char *joined = wf_alloc(s, size), *end = joined;
    WF_EACH (item, *list) {
        if (item != list->items)
            end = (char *)memcpy(end, separator, gap + 1) + gap;
        end = (char *)memcpy(end, *item, strlen(*item) + 1) + strlen(*item);
    }
    return joined;
}

const char *wf_last_lines(wf_scope *s, const char *text, size_t count)
{
    wf_strings lines = wf_split(s, text, "\r\n");
    if (lines.count > count)
        lines = (wf_strings){.items = lines.items + lines.count - count, .count = count};
    return wf_join(s, &lines, "\n");
}

const char *wf_without_colours(wf_scope *s, const char *output)
{
    wf_buffer plain = {0};
    for (const char *escape; (escape = strstr(output, "\033["));) {
        wf_append_bytes(s, &plain, output, (size_t)(escape - output));
        output = escape + 2 + strspn(escape + 2, WF_DIGITS ";");
        output += wf_is_one_of(*output, "mK");
    }
    wf_append(s, &plain, output);
    return wf_buffer_text(&plain);
}

const char *wf_counted(wf_scope *s, uint64_t count, const char *one, const char *many)
{
    return wf_format(s, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

/* A token can have any name, so these are the parameters that are known to choose a file. */
static bool is_public_parameter(const char *parameter, size_t size)
{
    static const char *const names[] = {
        "alt",      "api-version", "at",      "download",  "dl",        "file",     "filename",
        "format",   "id",          "inline",  "job",       "name",      "page",     "path",
        "per_page", "raw",         "ref",     "ref_type",  "rev",       "revision", "sha",
        "tag",      "v",           "version", "versionId", "generation"};
    size_t length = WF_MIN(strcspn(parameter, "="), size);
    for (size_t i = 0; i < WF_COUNT(names); i++)
        if (strlen(names[i]) == length && strncmp(names[i], parameter, length) == 0)
            return true;
    return false;
}

/* `query` is at the "?". Returns where what followed the query now is. */
static char *drop_from_query(char *query, char *end)
{
    char *kept = query;
    for (char *at = query + 1; at < end;) {
        size_t size = WF_MIN(strcspn(at, "&"), (size_t)(end - at));
        if (is_public_parameter(at, size)) {
            *kept = kept == query ? '?' : '&';
            memmove(kept + 1, at, size);
            kept += size + 1;
        }
        at += size + 1;
    }
    return memmove(kept, end, strlen(end) + 1);
}

const char *wf_url_without_tokens(wf_scope *s, const char *url)
{
    char *copy = wf_copy(s, url), *query = copy + strcspn(copy, "?#");
    if (*query == '?')
        drop_from_query(query, query + strcspn(query, "#"));
    return copy;
}

char *wf_drop_tokens(char *text)
{
    static const char ends[] = "#\"`\\" WF_SPACES;
    for (char *at = text; (at = strstr(at, "://"));) {
        char *end = at + strcspn(at, ends), *query = memchr(at, '?', (size_t)(end - at));
        /* The sentence's own punctuation stays. */
        while (query && end > query + 1 && wf_is_one_of(end[-1], ":;,.)'"))
            end--;
        at = query ? drop_from_query(query, end) : end;
    }
    return text;
}

char *wf_drop_passwords(char *text)
{
    for (char *host = text; (host = strstr(host, "://"));) {
        bool is_ssh = host - text >= 3 && strncmp(host - 3, "ssh", 3) == 0;
        host += strlen("://");
        const char *at = wf_find_last(host, '@', strcspn(host, "/?#" WF_SPACES));
        if (at && (!is_ssh || memchr(host, ':', (size_t)(at - host))))
            memmove(host, at + 1, strlen(at + 1) + 1);
    }
    return wf_drop_tokens(text);
}

/* cmd.exe and PowerShell both take double quotes, but each expands some characters inside them. */
static const char *quote_for_windows(wf_scope *s, const char *word)
{
    if (wf_made_of(word, WF_LETTERS WF_DIGITS "_-+=/\\.:"))
        return word;
    /* Backslashes before the closing quote are doubled, or the last one would escape it. */
    const char *backslashes = word + strlen(word);
    while (backslashes > word && backslashes[-1] == '\\')
        backslashes--;
    if (!strpbrk(word, "$`\""))
        return wf_format(s, "\"%s%s\"", word, backslashes);
    /* Only PowerShell has a way to write these. */
    return wf_format(s, "'%s'", wf_replace(s, word, "'", "''"));
}

const char *wf_shell_quote(wf_scope *s, const char *word)
{
    if (WF_ON_WINDOWS)
        return quote_for_windows(s, word);
    if (wf_made_of(word, WF_LETTERS WF_DIGITS "_-+=/.,:@%"))
        return word;
    return wf_format(s, "'%s'", wf_replace(s, word, "'", "'\\''"));
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t row[64], length = strlen(b);
    if (length >= WF_COUNT(row))
        return SIZE_MAX;
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]);
            size_t shifted = WF_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = WF_MIN(replaced, shifted);
        }
    }
    return row[length];
}

const char *wf_nearest(const wf_strings *names, const char *typed)
{
    const char *nearest = NULL;
    size_t best = strlen(typed) / 3 + 2;
    WF_EACH (name, *names) {
        size_t distance = edit_distance(typed, *name);
        if (distance && distance < best) {
            best = distance;
            nearest = *name;
        }
    }
    return nearest;
}

void wf_append(wf_scope *s, wf_buffer *buffer, const char *text)
{
    wf_append_bytes(s, buffer, text, strlen(text));
}

void wf_append_bytes(wf_scope *s, wf_buffer *buffer, const void *bytes, size_t size)
{
    if (!buffer->data || buffer->size + size >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->size + size) + 16;
        buffer->data = memcpy(wf_alloc(s, buffer->capacity), wf_buffer_text(buffer), buffer->size);
    }
    memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

const char *wf_buffer_text(const wf_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

const char *wf_command_text(wf_scope *s, const wf_strings *words)
{
    return WF_JOIN(s, word, *words, wf_shell_quote(s, wf_drop_passwords(wf_copy(s, *word))), " ");
}
