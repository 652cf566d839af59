#include "pep/filename.h"

#include "base/unicode.h"
#include "pep/name.h"

static bool has_empty_piece(const char *text, char separator)
{
    return *text == separator || !*text || text[strlen(text) - 1] == separator ||
           strstr(text, (char[]){separator, separator, '\0'});
}

static bool parse_tag_set(wf_scope *s, wf_strings *set, const char *text)
{
    *set = wf_split(s, wf_lower(s, text), ".");
    return wf_made_of(text, WF_LETTERS WF_DIGITS "_.") && !has_empty_piece(text, '.');
}

static bool is_escaped_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c < 0x80 && !wf_is_one_of(*c, WF_LETTERS WF_DIGITS "_."))
            return false;
    return !strstr(name, "__") && wf_is_utf8((wf_bytes){name, strlen(name)});
}

bool wf_filename_parse_wheel(wf_scope *s, wf_filename *file, const char *text)
{
    if (!wf_ends_with(text, ".whl"))
        return false;
    WF_SCOPE(scratch, s);
    const char *stem = wf_copy_bytes(scratch, text, strlen(text) - strlen(".whl"));
    wf_strings parts = wf_split(scratch, stem, "-");
    if (has_empty_piece(stem, '-') || parts.count < 5 || parts.count > 6)
        return false;

    const char **tags = parts.items + parts.count - 3;
    *file = (wf_filename){
        .name = wf_name_normalize(s, parts.items[0]),
        .version = wf_version_parse(s, parts.items[1]),
        .is_wheel = true,
        .build = parts.count == 6 ? wf_copy(s, parts.items[2]) : NULL,
    };
    return is_escaped_name(parts.items[0]) && file->version && !strpbrk(stem, WF_SPACES "/") &&
           (!file->build || wf_is_digit(*file->build)) && !wf_is_digit(*tags[0]) &&
           parse_tag_set(s, &file->tags.pythons, tags[0]) &&
           parse_tag_set(s, &file->tags.abis, tags[1]) &&
           parse_tag_set(s, &file->tags.platforms, tags[2]);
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

bool wf_filename_parse(wf_scope *s, wf_filename *file, const char *text)
{
    return wf_filename_parse_wheel(s, file, text) || parse_sdist(s, file, text, ".tar.gz") ||
           parse_sdist(s, file, text, ".zip");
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
