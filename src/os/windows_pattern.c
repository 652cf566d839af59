/* Shell patterns and the natural order of names, which Windows' C library lacks. */
#include "os/file.h"
#include "os/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns what follows the set that starts at "[", or NULL if it has no end. */
static const char *match_set(bool *matches, const char *pattern, unsigned char c)
{
    const unsigned char *at = (const unsigned char *)pattern + 1;
    bool is_negated = *at == '!' || *at == '^', is_listed = false;
    at += is_negated;
    /* A "]" in the first place is a member. */
    do {
        if (!*at)
            return NULL;
        bool is_range = at[1] == '-' && at[2] && at[2] != ']';
        is_listed |= c >= *at && c <= at[is_range ? 2 : 0];
        at += is_range ? 3 : 1;
    } while (*at != ']');
    *matches = is_listed != is_negated;
    return (const char *)at + 1;
}

/* Returns the rest of the pattern if its first item, which is no "*", matches; else NULL. */
static const char *match_one(const char *pattern, char c, bool is_path)
{
    bool matches, is_any_allowed = !is_path || c != '/';
    const char *rest = *pattern == '[' ? match_set(&matches, pattern, (unsigned char)c) : NULL;
    if (rest)
        return matches && is_any_allowed ? rest : NULL;
    if (*pattern == '?')
        return is_any_allowed ? pattern + 1 : NULL;
    pattern += *pattern == '\\' && pattern[1];
    return *pattern == c ? pattern + 1 : NULL;
}

/* On a mismatch only the latest "*" takes one more character, so the time is not exponential. */
static bool match(const char *pattern, const char *text, bool is_path)
{
    const char *after_star = NULL, *star_end = NULL;
    while (*text) {
        const char *rest = *pattern == '*' ? NULL : match_one(pattern, *text, is_path);
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if (rest) {
            pattern = rest;
            text++;
        } else if (after_star && !(is_path && *star_end == '/')) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

bool wf_wildcard_match(const char *pattern, const char *text)
{
    return match(pattern, text, false);
}

bool wf_wildcard_match_path(const char *pattern, const char *path)
{
    return match(pattern, path, true);
}

int wf_natural_compare(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    for (;; a++, b++) {
        size_t left = strspn(a, digits), right = strspn(b, digits);
        if (left && right && left != right)
            return left < right ? -1 : 1;
        if (*a != *b || !*a)
            return (unsigned char)*a - (unsigned char)*b;
    }
}

/* The matches so far, one after another, each with its NUL. */
typedef struct {
    char *texts;
    size_t size, count;
    bool has_failed;
} matches;

static void add(matches *found, const char *path)
{
    size_t size = strlen(path) + 1;
    char *texts = realloc(found->texts, found->size + size);
    found->has_failed |= !texts;
    if (!texts)
        return;
    memcpy(texts + found->size, path, size);
    *found = (matches){texts, found->size + size, found->count + 1, found->has_failed};
}

/* The first `done` bytes of the pattern are a plain path already. */
static void expand(matches *found, const char *pattern, size_t done)
{
    size_t start = done + strcspn(pattern + done, "*?[");
    if (!pattern[start]) {
        if (wf_lstat(pattern).kind != WF_NO_FILE)
            add(found, pattern);
        return;
    }
    const char *rest = pattern + start + strcspn(pattern + start, WF_PATH_SEPARATORS);
    while (start && !strchr(WF_PATH_SEPARATORS, pattern[start - 1]))
        start--;
    char part[WF_PATH_SIZE], path[WF_PATH_SIZE];
    snprintf(part, sizeof part, "%.*s", (int)(rest - pattern - (ptrdiff_t)start), pattern + start);
    snprintf(path, sizeof path, "%.*s.", (int)start, pattern);
    void *folder = wf_os_folder_open(path);
    if (!folder)
        return;
    for (const char *name; (name = wf_os_folder_next(folder, NULL));)
        if ((*name != '.' || *part == '.') && match(part, name, true) &&
            snprintf(path, sizeof path, "%.*s%s%s", (int)start, pattern, name, rest) < WF_PATH_SIZE)
            expand(found, path, start + strlen(name));
    wf_os_folder_close(folder);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char **wf_os_glob(const char *pattern)
{
    matches found = {0};
    expand(&found, pattern, 0);
    char **paths =
        found.has_failed ? NULL : calloc(1, (found.count + 1) * sizeof *paths + found.size);
    if (paths && found.count) {
        char *text = memcpy(paths + found.count + 1, found.texts, found.size);
        for (size_t i = 0; i < found.count; text += strlen(text) + 1)
            paths[i++] = text;
        qsort(paths, found.count, sizeof *paths, by_text);
    }
    free(found.texts);
    return paths;
}
