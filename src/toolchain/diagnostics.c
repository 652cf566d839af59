#include "toolchain/diagnostics.h"

#include "base/text.h"

enum { LONGEST_LINE = 300 };

/* These mark an error from gcc, clang, nvcc, ptxas, the linker or CMake. */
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

/* Finds the end of the last Python traceback, or setuptools' "error: ...", or the last line. */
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

static const char **first_error(const wf_strings *lines)
{
    return WF_FIRST(line, *lines, **line != ' ' && wf_contains_any(*line, error_signs));
}

const char *wf_first_error(wf_scope *s, const char *output, size_t most)
{
    wf_strings lines = wf_split(s, output, "\r\n");
    const char **error = first_error(&lines);
    return excerpt(s, &lines, error ? (size_t)(error - lines.items) : python_error(&lines), most);
}

/* Returns "a.cu:12" if the line names a place that is not in torch, a toolkit or the system. */
static const char *own_place(wf_scope *s, const char *line)
{
    static const char *const foreign[] = {
        "*-packages/*", "/usr/*",      "*/targets/*/include/*", "*/toolchains/*",
        "*/toolkits/*", "*/repairs/*", "*/include/c++/*",       NULL};
    wf_strings nvcc = wf_match(s, line, " at line ([0-9]+) of (.+)$"),
               gcc = wf_match(s, line,
                              "^(In file included from | +from )?([^ :(][^:(]*)[:(]([0-9]+)[:,)]");
    if (!nvcc.count && !gcc.count)
        return NULL;
    const char *file = nvcc.count ? nvcc.items[2] : gcc.items[2],
               *number = nvcc.count ? nvcc.items[1] : gcc.items[3];
    return wf_matches_any(file, foreign) ? NULL : wf_format(s, "%s:%s", file, number);
}

/* gcc tells before an error how it got there, by instantiations and includes. */
static bool leads_to_error(const char *line)
{
    static const char *const signs[] = {"In file included from ", ":   required ", ": In ", NULL};
    return *line == ' ' || wf_contains_any(line, signs);
}

const char *wf_own_line_behind(wf_scope *s, const char *output)
{
    wf_strings lines = wf_split(s, output, "\r\n");
    const char **error = first_error(&lines), **end = lines.items + lines.count, *place = NULL;
    if (!error || !wf_blames_source(*error) || own_place(s, *error))
        return NULL;
    for (const char **line = error + 1; !place && line < end && explains_error(*line); line++)
        place = own_place(s, *line);
    /* Before the error, the first line is the nearest. An instantiation beats an include. */
    const char **start = error;
    while (start > lines.items && leads_to_error(start[-1]))
        start--;
    for (const char **line = start; !place && line < error; line++)
        place = strstr(*line, " required ") ? own_place(s, *line) : NULL;
    for (const char **line = start; !place && line < error; line++)
        place = own_place(s, *line);
    return place;
}

bool wf_blames_source(const char *line)
{
    const char *sign = strstr(line, ": error");
    sign = sign ? sign : strstr(line, ": fatal error");
    return sign && sign != line && (wf_is_digit(sign[-1]) || sign[-1] == ')');
}

bool wf_reports_kill(wf_scope *s, const char *errors)
{
    static const char *const signs[] = {
        "Killed signal",          "Killed\n", "died due to signal 9", "out of memory", "bad_alloc",
        "Cannot allocate memory", NULL};
    wf_strings lines = wf_split(s, errors, "\r\n");
    /* An error quotes its source, which may well hold such words. */
    if (WF_ANY(line, lines, wf_blames_source(*line)))
        return false;
    return wf_contains_any(wf_format(s, "%s\n", wf_last_lines(s, errors, 4)), signs);
}
