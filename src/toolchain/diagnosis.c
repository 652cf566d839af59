#include "toolchain/diagnosis.h"

enum { LONGEST_LINE = 300 };

/* As gcc, clang, nvcc, ptxas, the linker and CMake write them. */
static const char *const error_signs[] = {": error: ",
                                          ": error #",
                                          ": fatal error: ",
                                          ": catastrophic error",
                                          "; error   : ",
                                          " error   : ",
                                          " fatal   : ",
                                          ": undefined reference to",
                                          "ld: cannot find",
                                          "CMake Error",
                                          "No space left on device",
                                          NULL};

/* The source line, its caret and the chain of instantiations are all indented. */
static bool explains_error(const char *line)
{
    return wf_is_one_of(*line, " \t") || strstr(line, ": note: ");
}

static const char *excerpt(wf_scope *s, const wf_strings *lines, size_t first, size_t most)
{
    wf_strings shown = {0};
    for (size_t i = first; i < lines->count && shown.count < most; i++) {
        const char *line = lines->items[i];
        if (i > first && !explains_error(line))
            break;
        WF_PUSHF(s, &shown, "%.*s%s", LONGEST_LINE, line, strlen(line) > LONGEST_LINE ? "..." : "");
    }
    return wf_join(s, &shown, "\n");
}

/* The line that ends the last Python traceback, or setuptools' own "error: ..."; else the last. */
static size_t python_error(const wf_strings *lines)
{
    size_t found = lines->count ? lines->count - 1 : 0;
    bool in_traceback = false;
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = lines->items[i];
        if ((in_traceback && *line != ' ') || wf_starts_with(line, "error: "))
            found = i;
        in_traceback = wf_starts_with(line, "Traceback (") || (in_traceback && *line == ' ');
    }
    return found;
}

const char *wf_first_error(wf_scope *s, const char *output, size_t most)
{
    wf_strings lines = wf_split(s, output, "\r\n");
    for (size_t i = 0; i < lines.count; i++)
        if (*lines.items[i] != ' ' && wf_contains_any(lines.items[i], error_signs))
            return excerpt(s, &lines, i, most);
    return excerpt(s, &lines, python_error(&lines), most);
}

bool wf_blames_source(const char *line)
{
    const char *sign = strstr(line, ": error");
    sign = sign ? sign : strstr(line, ": fatal error");
    return sign && sign != line && (wf_is_digit(sign[-1]) || sign[-1] == ')');
}

bool wf_tells_of_kill(wf_scope *s, const char *errors)
{
    static const char *const signs[] = {
        "Killed signal",          "Killed\n", "died due to signal 9", "out of memory", "bad_alloc",
        "Cannot allocate memory", NULL};
    wf_strings lines = wf_split(s, errors, "\r\n");
    /* An error quotes its source, which may well hold such words. */
    WF_EACH (line, lines)
        if (wf_blames_source(*line))
            return false;
    return wf_contains_any(wf_format(s, "%s\n", wf_last_lines(s, errors, 4)), signs);
}
