/*
 * A Windows program gets one line, and its C runtime splits that. There a backslash is special only
 * before a quote: 2N of them give N, and one more makes the quote a plain character.
 */
#include "os/windows.h"

#include <stdlib.h>
#include <string.h>

static char *add_backslashes(char *end, size_t count)
{
    return (char *)memset(end, '\\', count) + count;
}

static char *add_quoted(char *end, const char *word)
{
    size_t backslashes = 0;
    *end++ = '"';
    for (; *word; word++) {
        if (*word == '"')
            end = add_backslashes(end, backslashes + 1);
        backslashes = *word == '\\' ? backslashes + 1 : 0;
        *end++ = *word;
    }
    end = add_backslashes(end, backslashes);
    *end++ = '"';
    return end;
}

char *wf_command_line(const char *const *argv)
{
    size_t size = 1;
    for (const char *const *word = argv; *word; word++)
        size += 2 * strlen(*word) + strlen(" \"\"");
    char *line = calloc(1, size), *end = line;
    for (const char *const *word = argv; line && *word; word++) {
        if (word != argv)
            *end++ = ' ';
        /* Git's and MSYS's programs also expand wildcards and single quotes that stand bare. */
        end = add_quoted(end, *word);
    }
    return line;
}
