#include "toolchain/preprocessed.h"

/* A line such as `# 12 "a.h" 1 3`, and the code up to the next such line. */
typedef struct {
    const char *place; /* `# 12 "a.h"` */
    const char *flags;
    bool enters, returns;     /* the marker enters the file, or returns to it */
    const char *system_flags; /* "" unless it is the system's */
    const char *code, *next;
} marked_block;

static const char *next_marker(const char *text)
{
    for (const char *at = text; (at = strstr(at, "\n# ")); at++)
        if (wf_is_digit(at[3]))
            return at + 1;
    return text + strlen(text);
}

/* Returns false at the end of the text, and at a marker that is not well formed. */
static bool read_block(wf_scope *s, marked_block *found, const char *text)
{
    const char *line = wf_copy_until(s, text, "\n"), *quote = strrchr(line, '"');
    const char *code = text + strlen(line);
    if (!quote || *code++ != '\n')
        return false;
    found->next = next_marker(text);
    found->place = wf_copy_bytes(s, line, (size_t)(quote + 1 - line));
    found->flags = quote + 1;
    found->enters = wf_starts_with(found->flags, " 1");
    found->returns = wf_starts_with(found->flags, " 2");
    found->system_flags = found->flags + (found->enters || found->returns ? strlen(" 1") : 0);
    found->code = wf_copy_bytes(s, code, (size_t)(found->next - code));
    return true;
}

/* A precompiled header does not pass these on to the code after it. */
static bool leaves_a_pragma_in_force(wf_scope *s, const char *code)
{
    static const char *const lasting[] = {
        "pack*", "GCC visibility*", "GCC p*_options*",   "GCC target*",           "GCC optimize*",
        "STDC*", "weak*",           "redefine_extname*", "scalar_storage_order*", NULL};
    int pushed = 0;
    while ((code = wf_after(code, "\n#pragma "))) {
        const char *pragma = wf_copy_until(s, code, "\n");
        if (!wf_matches_any(pragma, lasting))
            continue;
        pushed += wf_matches_any(pragma, (const char *[]){"*[ (]push*", NULL});
        if (!pushed)
            return true;
        pushed -= wf_matches_any(pragma, (const char *[]){"*[ (]pop*", NULL});
    }
    return pushed;
}

bool wf_cut_after_torch(wf_scope *s, wf_cut *cut, wf_bytes text)
{
    wf_buffer start = {0}, markers = {0};
    size_t depth = 0; /* of the includes, from the outermost of torch's */
    marked_block each;
    *cut = (wf_cut){0};
    if (strlen(text.data) != text.size)
        return false;
    for (const char *at = text.data; read_block(s, &each, at); at = each.next) {
        bool has_code = each.code[strspn(each.code, WF_SPACES)];
        if (each.enters && (depth || strstr(each.place, "/torch/include/")))
            depth++;
        if (each.returns && depth && !--depth)
            *cut = (wf_cut){.markers = wf_copy(s, wf_buffer_text(&markers)), .rest = at};
        /* A raw string of the project's may hold what looks like a marker. */
        bool has_raw_string = !*each.system_flags && strstr(each.code, "R\"");
        if (!depth && has_code && (cut->rest || has_raw_string))
            break;
        wf_appendf(s, &markers, "%s%s\n", each.place, each.flags);
        if (has_code)
            wf_appendf(s, &start, "%s%s\n%s", each.place, each.system_flags, each.code);
    }
    cut->start = wf_buffer_text(&start);
    return cut->rest && !depth && !leaves_a_pragma_in_force(s, cut->start);
}

const char *wf_cut_rest(wf_scope *s, const wf_cut *cut, const char *header)
{
    /* The first marker names the source. gcc looks for the pragma before any other. */
    int first = (int)strcspn(cut->markers, "\n");
    return wf_format(s, "%.*s\n#pragma GCC pch_preprocess \"%s\"%s%s", first, cut->markers, header,
                     cut->markers + first, cut->rest);
}
