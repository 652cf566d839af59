/* Strings and bytes. Character classes are ASCII, whatever the locale. */
#ifndef WF_BASE_TEXT_H
#define WF_BASE_TEXT_H

#include "base/list.h"
#include "base/report.h"

#define WF_DIGITS "0123456789"
#define WF_HEX_DIGITS WF_DIGITS "abcdefABCDEF"
#define WF_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WF_SPACES " \t\r\n\v\f"

/* Bytes that need not be text. Those made in a scope are followed by a NUL. */
typedef struct {
    const char *data;
    size_t size;
} wf_bytes;

/* A string under construction. A zeroed one is empty. */
typedef struct {
    char *data;
    size_t size, capacity;
} wf_buffer;

static inline wf_bytes wf_bytes_of(const char *text)
{
    return (wf_bytes){text, strlen(text)};
}

static inline bool wf_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The first, unless that is NULL. */
static inline const char *wf_either(const char *first, const char *second)
{
    return first ? first : second;
}

static inline bool wf_is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* NULL equals only NULL. */
static inline bool wf_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool wf_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the first `most` characters are the same, or all of them, if case does not count. */
bool wf_start_equal_any_case(const char *a, const char *b, size_t most);
#define wf_equal_any_case(a, b) wf_start_equal_any_case(a, b, SIZE_MAX)

/* The last `c` among the first `size` bytes, or NULL. */
const char *wf_find_last(const char *text, char c, size_t size);

bool wf_ends_with(const char *text, const char *suffix);
/* Both lists end with NULL. The patterns are a shell's, for the whole text. */
bool wf_contains_any(const char *text, const char *const *parts);
bool wf_matches_any(const char *text, const char *const *patterns);

#define WF_CONTAINS(text, ...) wf_contains_any(text, (const char *const[]){__VA_ARGS__, NULL})
#define WF_MATCHES(text, ...) wf_matches_any(text, (const char *const[]){__VA_ARGS__, NULL})
/* Whether the text is not empty and has only these characters. */
bool wf_made_of(const char *text, const char *characters);

/* Whether each of its ASCII characters is one of these. Any other byte may be there too. */
bool wf_has_only_ascii_of(const char *text, const char *characters);
/* If the text at the cursor starts with `prefix`, moves past it. */
bool wf_skip(const char **cursor, const char *prefix);

/* Reads decimal digits at the cursor. Fails on none and on overflow. */
bool wf_skip_number(const char **cursor, uint64_t *value);

/* Reads a boolean as pip, uv and wheelfit spell it, and returns false for any other text. */
bool wf_switch_parse(bool *on, const char *text);
/* The text that follows the first `marker`, or NULL. */
const char *wf_after(const char *text, const char *marker);
/* The decimal number that follows it, or 0. */
uint64_t wf_number_after(const char *text, const char *marker);

char *wf_copy(wf_scope *s, const char *text);
char *wf_copy_bytes(wf_scope *s, const void *bytes, size_t size);

/* The start of the text, up to any of the `stops`, or while it has only `characters`. */
char *wf_copy_until(wf_scope *s, const char *text, const char *stops);
char *wf_copy_while(wf_scope *s, const char *text, const char *characters);

WF_PRINTF(2) char *wf_format(wf_scope *s, const char *format, ...);
#define WF_PUSHF(s, list, ...) WF_PUSH(s, list, wf_format(s, __VA_ARGS__))
char *wf_lower(wf_scope *s, const char *text);
char *wf_trim(wf_scope *s, const char *text);
char *wf_replace(wf_scope *s, const char *text, const char *from, const char *to);

/* Splits at any of the separators and drops empty pieces. NULL has no pieces. */
wf_strings wf_split(wf_scope *s, const char *text, const char *separators);
const char *wf_join(wf_scope *s, const wf_strings *list, const char *separator);

/* The last `count` lines that are not empty. */
const char *wf_last_lines(wf_scope *s, const char *text, size_t count);
/* Drops the escapes that colour a program's output, which cut through its very words. */
const char *wf_without_colours(wf_scope *s, const char *output);
/* "1 unit" or "2 units". */
const char *wf_counted(wf_scope *s, uint64_t count, const char *one, const char *many);

/* Its query keeps only the parameters that are known to be no secret, such as "ref". */
const char *wf_url_without_tokens(wf_scope *s, const char *url);
/* The same for every URL in a message or in printed JSON, in place. */
char *wf_drop_tokens(char *text);
/* Drops the tokens, and "user:password@" too. An ssh user stays, since it is no secret. */
char *wf_drop_passwords(char *text);

/* Quotes the word for /bin/sh or for Windows' shells, if it needs that. */
const char *wf_shell_quote(wf_scope *s, const char *word);
/* A command for the user to paste: each word is quoted, and has no password. */
const char *wf_command_text(wf_scope *s, const wf_strings *words);

/* The name that `typed` is most likely a slip for, or NULL if none is close. */
const char *wf_nearest(const wf_strings *names, const char *typed);

void wf_append(wf_scope *s, wf_buffer *buffer, const char *text);
#define wf_appendf(s, buffer, ...) wf_append(s, buffer, wf_format(s, __VA_ARGS__))
void wf_append_bytes(wf_scope *s, wf_buffer *buffer, const void *bytes, size_t size);
const char *wf_buffer_text(const wf_buffer *buffer);

/* Bytes to text (unicode.c). Text is UTF-8 throughout; a path is whatever bytes it has. */

/* How many of the first bytes are UTF-8. */
size_t wf_utf8_span(wf_bytes bytes);
bool wf_is_utf8(wf_bytes bytes);
bool wf_has_control_character(const char *text);

/* The charset that a byte order mark names, or NULL. */
const char *wf_marked_charset(wf_bytes bytes);

/*
 * Without any byte order mark. NULL if the bytes are not text in that charset, or if the machine
 * does not know it. They must be followed by a NUL.
 */
const char *wf_decode(wf_scope *s, wf_bytes bytes, const char *charset);

/* By pip's rule for requirements files: a byte order mark, else a "coding:" comment, else UTF-8. */
const char *wf_decode_text(wf_scope *s, wf_bytes bytes);

/* Bounded, little-endian access to binary formats. */

static inline bool wf_bytes_hold(wf_bytes bytes, uint64_t offset, uint64_t size)
{
    return offset <= bytes.size && size <= bytes.size - offset;
}

/* Empty unless the whole range is there. */
static inline wf_bytes wf_bytes_slice(wf_bytes bytes, uint64_t offset, uint64_t size)
{
    return wf_bytes_hold(bytes, offset, size) ? (wf_bytes){bytes.data + offset, size}
                                              : (wf_bytes){"", 0};
}

static inline wf_bytes wf_bytes_from(wf_bytes bytes, uint64_t offset)
{
    return wf_bytes_slice(bytes, offset, bytes.size - offset);
}

static inline bool wf_bytes_start_with(wf_bytes bytes, const char *magic)
{
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

/* A number that is out of bounds reads as 0. */
static inline uint64_t wf_number_at(wf_bytes bytes, uint64_t offset, size_t width)
{
    wf_bytes field = wf_bytes_slice(bytes, offset, width);
    uint64_t value = 0;
    for (size_t i = field.size; i > 0; i--)
        value = value << 8 | (unsigned char)field.data[i - 1];
    return value;
}

#define wf_u16_at(bytes, offset) ((uint16_t)wf_number_at(bytes, offset, 2))
#define wf_u32_at(bytes, offset) ((uint32_t)wf_number_at(bytes, offset, 4))
#define wf_u64_at(bytes, offset) wf_number_at(bytes, offset, 8)

/* NULL unless it ends within the bytes. */
static inline const char *wf_string_at(wf_bytes bytes, uint64_t offset)
{
    wf_bytes rest = wf_bytes_from(bytes, offset);
    return memchr(rest.data, '\0', rest.size) ? rest.data : NULL;
}

/* Characters that a person cannot see. */

/* The bytes of the line break or the space that starts the text, as Python counts them; or 0. */
size_t wf_line_break_length(const char *text);
size_t wf_space_length(const char *text);
const char *wf_skip_spaces(const char *text);
/* Like wf_trim, with Unicode's spaces too. */
const char *wf_trim_spaces(wf_scope *s, const char *text);
/*
 * Copies what fits of the text, with each invisible character written like "<U+200B>", and returns
 * `shown`. Every error's message and every warning gets this. Hints do not, since they are pasted.
 */
char *wf_spell_invisible(char *shown, size_t size, const char *text);
/* Whether it has an invisible character that is no kind of space. */
bool wf_has_shapeless_character(const char *text);

/* POSIX extended regular expressions, in which "." and "[^x]" stay within a line. */

/* The first match and then each of its groups, "" for one that took no part. None if no match. */
wf_strings wf_match(wf_scope *s, const char *text, const char *pattern);

/* The first group of the first match; or NULL. */
const char *wf_capture(wf_scope *s, const char *text, const char *pattern);

#endif
