#include "pep/metadata.h"

bool wf_name_is_valid(const char *name)
{
    return wf_made_of(name, WF_NAME_CHARACTERS) && !wf_is_one_of(name[0], "-_.") &&
           !wf_is_one_of(name[strlen(name) - 1], "-_.");
}

const char *wf_name_normalize(wf_scope *s, const char *name)
{
    char *normal = wf_lower(s, name), *end = normal;
    for (const char *c = normal; *c; c++) {
        if (!wf_is_one_of(*c, "-_."))
            *end++ = *c;
        else if (end == normal || end[-1] != '-')
            *end++ = '-';
    }
    *end = '\0';
    return normal;
}

/* A header goes on over the lines that start with a space. An empty line starts the description. */
size_t wf_header_length(const char *start)
{
    const char *end = start;
    if (wf_is_one_of(*start, "\r\n"))
        return 0;
    do {
        end += strcspn(end, "\n");
        end += *end == '\n';
    } while (wf_is_one_of(*end, " \t"));
    return (size_t)(end - start);
}

wf_strings wf_metadata_all(wf_scope *s, const char *text, const char *header)
{
    wf_strings values = {0};
    size_t name = strlen(header);
    for (size_t length; text && (length = wf_header_length(text)); text += length) {
        if (!wf_start_equal_any_case(text, header, name) || text[name] != ':')
            continue;
        wf_buffer value = {0};
        for (size_t at = name + 1; at < length; at += strcspn(text + at, "\n") + 1)
            wf_append_bytes(s, &value, text + at, strcspn(text + at, "\r\n"));
        WF_PUSH(s, &values, wf_trim(s, wf_buffer_text(&value)));
    }
    return values;
}

const char *wf_metadata_get(wf_scope *s, const char *text, const char *header)
{
    wf_strings values = wf_metadata_all(s, text, header);
    return values.count ? values.items[0] : NULL;
}

static bool parse_tag_set(wf_scope *s, wf_strings *set, const char *text)
{
    *set = wf_split(s, wf_lower(s, text), ".");
    return wf_made_of(text, WF_LETTERS WF_DIGITS "_.") && *text != '.' &&
           !wf_ends_with(text, ".") && !strstr(text, "..");
}

/* Each gives NULL for a malformed part. */
typedef const void *part_parser(wf_scope *s, const char *text);

static const void *parse_name(wf_scope *s, const char *text)
{
    bool is_escaped = wf_has_only_ascii_of(text, WF_LETTERS WF_DIGITS "_.") && !strstr(text, "__");
    return *text && is_escaped && wf_is_utf8(wf_bytes_of(text)) ? wf_name_normalize(s, text) : NULL;
}

static const void *parse_version(wf_scope *s, const char *text)
{
    return strpbrk(text, WF_SPACES) ? NULL : wf_version_parse(s, text);
}

static const void *parse_tags(wf_scope *s, const char *text)
{
    wf_strings sets = wf_split(s, text, "-");
    wf_tags *tags = WF_NEW(s, wf_tags);
    bool is_valid = sets.count == 3 && !wf_is_digit(*text) &&
                    parse_tag_set(s, &tags->pythons, sets.items[0]) &&
                    parse_tag_set(s, &tags->abis, sets.items[1]) &&
                    parse_tag_set(s, &tags->platforms, sets.items[2]);
    return is_valid ? tags : NULL;
}

static const void *part(wf_scope *s, wf_table *known, part_parser *parse, const char *start,
                        const char *end)
{
    wf_bytes text = {start, (size_t)(end - start)};
    return *WF_MEMO(s, known, text, parse(s, wf_copy_bytes(s, text.data, text.size)));
}

static bool parse_wheel(wf_scope *s, wf_filename *file, wf_filename_parts *parts, const char *text)
{
    const char *dashes[6];
    size_t count = 0;
    for (const char *at = text; count < WF_COUNT(dashes) && (at = strchr(at, '-')); at++)
        dashes[count++] = at;
    if (!wf_ends_with(text, ".whl") || count < 4 || count > 5)
        return false;
    *file = (wf_filename){
        .name = part(s, &parts->names, parse_name, text, dashes[0]),
        .version = part(s, &parts->versions, parse_version, dashes[0] + 1, dashes[1]),
        .is_wheel = true,
        .build = count == 5 ? wf_copy_until(s, dashes[1] + 1, "-") : NULL,
        .tags = part(s, &parts->tags, parse_tags, dashes[count - 3] + 1, strrchr(text, '.')),
    };
    return file->name && file->version && file->tags &&
           (!file->build || (wf_is_digit(*file->build) && !strpbrk(file->build, WF_SPACES "/")));
}

static bool parse_sdist(wf_scope *s, wf_filename *file, const char *text, const char *extension)
{
    if (!wf_ends_with(text, extension))
        return false;
    char *name = wf_copy_bytes(s, text, strlen(text) - strlen(extension));
    char *dash = strrchr(name, '-');
    if (!dash || strpbrk(name, WF_SPACES))
        return false;
    *dash = '\0';
    *file =
        (wf_filename){.name = wf_name_normalize(s, name), .version = wf_version_parse(s, dash + 1)};
    return wf_name_is_valid(name) && file->version;
}

bool wf_filename_parse_next(wf_scope *s, wf_filename *file, wf_filename_parts *parts,
                            const char *text)
{
    return parse_wheel(s, file, parts, text) || parse_sdist(s, file, text, ".tar.gz") ||
           parse_sdist(s, file, text, ".zip");
}

bool wf_filename_parse(wf_scope *s, wf_filename *file, const char *text)
{
    return wf_filename_parse_next(s, file, &(wf_filename_parts){0}, text);
}

int wf_build_tag_compare(const char *a, const char *b)
{
    if (!a || !b)
        return WF_ORDER(a != NULL, b != NULL);
    uint64_t a_number = 0, b_number = 0;
    wf_skip_number(&a, &a_number);
    wf_skip_number(&b, &b_number);
    return a_number != b_number ? WF_ORDER(a_number, b_number) : strcmp(a, b);
}
