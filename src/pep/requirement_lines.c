/* The lines of a requirements file. pep/requirement.h declares these. */
#include "pep/requirement.h"

static const struct option {
    const char *name, *flag;
    bool has_value;
} known_options[] = {
    {"requirement", "-r", true},
    {"constraint", "-c", true},
    {"editable", "-e", true},
    {"index-url", "-i", true},
    {"extra-index-url", NULL, true},
    {"find-links", "-f", true},
    {"hash", NULL, true},
    {"trusted-host", NULL, true},
    {"no-binary", NULL, true},
    {"only-binary", NULL, true},
    {"use-feature", NULL, true},
    {"config-settings", "-C", true},
    {"global-option", NULL, true},
    {"all-releases", NULL, true},
    {"only-final", NULL, true},
    {"no-index", NULL, false},
    {"pre", NULL, false},
    {"prefer-binary", NULL, false},
    {"require-hashes", NULL, false},
    {"no-require-hashes", NULL, false},
};

/* Returns the offset of the first word that starts with this character, or of the text's end. */
static size_t word_starting_with(const char *text, char first)
{
    size_t at = 0;
    for (bool starts_word = true; text[at] && !(starts_word && text[at] == first);) {
        size_t space = wf_space_length(text + at);
        starts_word = space;
        at += WF_MAX(space, 1);
    }
    return at;
}

static const char *skip_physical_line(wf_scope *s, const char **cursor)
{
    const char *start = *cursor, *end = start;
    while (*end && !wf_line_break_length(end))
        end++;
    *cursor = end + wf_line_break_length(end);
    return wf_copy_bytes(s, start, (size_t)(end - start));
}

static const char *skip_logical_line(wf_scope *s, const char **cursor, size_t *number)
{
    wf_buffer joined = {0};
    for (bool continues = true; continues && **cursor; ++*number) {
        const char *line = skip_physical_line(s, cursor);
        size_t length = word_starting_with(line, '#');
        continues = !line[length] && wf_ends_with(line, "\\");
        wf_append_bytes(s, &joined, line, length - continues);
    }
    return wf_trim_spaces(s, wf_buffer_text(&joined));
}

static const char *expand_variables(wf_scope *s, const char *text)
{
    wf_buffer expanded = {0};
    for (const char *start; (start = strstr(text, "${"));) {
        const char *name = wf_copy_while(s, start + 2, WF_LETTERS WF_DIGITS "_");
        const char *end = start + 2 + strlen(name), *value = *end == '}' ? getenv(name) : NULL;
        wf_append_bytes(s, &expanded, text, (size_t)((value ? start : end) - text));
        wf_append(s, &expanded, value ? value : "");
        text = value ? end + 1 : end;
    }
    wf_append(s, &expanded, text);
    return wf_buffer_text(&expanded);
}

static const char *skip_value(wf_scope *s, const char **cursor)
{
    wf_buffer value = {0};
    char quote = 0;
    for (*cursor += strspn(*cursor, WF_SPACES); **cursor; ++*cursor) {
        if (!quote && wf_is_one_of(**cursor, WF_SPACES))
            break;
        if (quote ? **cursor == quote : wf_is_one_of(**cursor, "'\""))
            quote = (char)(quote ? 0 : **cursor);
        else
            wf_append_bytes(s, &value, *cursor, 1);
    }
    return wf_buffer_text(&value);
}

/* As in pip, the start of a long name will do if it is unambiguous. */
static const struct option *find_option(const char *typed)
{
    const struct option *abbreviated = NULL;
    size_t matches = 0;
    bool is_long = wf_skip(&typed, "--");
    if (is_long && wf_equal(typed, "pypi-url"))
        typed = "index-url";
    for (const struct option *known = known_options;
         known < known_options + WF_COUNT(known_options); known++) {
        bool is_short_form = !is_long && known->flag && wf_starts_with(typed, known->flag);
        if (is_short_form || (is_long && wf_equal(typed, known->name)))
            return known;
        if (is_long && wf_starts_with(known->name, typed)) {
            abbreviated = known;
            matches++;
        }
    }
    return matches == 1 ? abbreviated : NULL;
}

static int skip_option(wf_scope *s, wf_line_option *option, const char **cursor)
{
    const char *typed = wf_copy_until(s, *cursor, "=" WF_SPACES);
    const struct option *known = find_option(typed);
    if (!known)
        return wf_fail(s, WHEELFIT_USAGE, "`%.40s` is not an option of a requirements file",
                       wf_copy_until(s, typed, ":"));
    *cursor += strlen(wf_starts_with(typed, "--") ? typed : known->flag);
    wf_skip(cursor, "=");
    *option = (wf_line_option){known->name, known->has_value ? skip_value(s, cursor) : NULL};
    if (wf_equal(option->value, ""))
        return wf_fail(s, WHEELFIT_USAGE, "--%s needs a value", option->name);
    return WHEELFIT_OK;
}

static int parse_line(wf_scope *s, wf_requirement_line *line)
{
    const char *cursor = line->text + word_starting_with(line->text, '-');
    line->subject = wf_trim_spaces(s, wf_copy_bytes(s, line->text, (size_t)(cursor - line->text)));
    while (*(cursor += strspn(cursor, WF_SPACES))) {
        wf_line_option option;
        WF_TRY(skip_option(s, &option, &cursor));
        WF_PUSH(s, &line->options, option);
    }
    return WHEELFIT_OK;
}

int wf_requirement_lines_parse(wf_scope *s, wf_requirement_lines *lines, const char *text)
{
    *lines = (wf_requirement_lines){0};
    for (size_t number = 1; *text;) {
        wf_requirement_line line = {.number = number};
        line.text = expand_variables(s, skip_logical_line(s, &text, &number));
        if (parse_line(s, &line) != WHEELFIT_OK)
            return wf_about(s, wf_format(s, "line %zu", line.number), WHEELFIT_USAGE);
        /* An invisible character may belong to a path, so it only gets a warning. */
        if (wf_has_shapeless_character(line.text))
            wf_warn(s, "line %zu has an invisible character: %s", line.number, line.text);
        if (*line.text)
            WF_PUSH(s, lines, line);
    }
    return WHEELFIT_OK;
}

const char *wf_line_subject(wf_scope *s, const char *line)
{
    const char *options = strstr(line, " --");
    return options ? wf_copy_bytes(s, line, (size_t)(options - line)) : line;
}
