#include "toolchain/preprocessed.h"

/* A line such as `# 12 "a.h" 1 3`, and the code up to the next such line. */
typedef struct {
    const char *place; /* `# 12 "a.h"` */
    const char *flags; /* 1: it enters the file; 2: it returns to it; 3: it is the system's */
    const char *code, *next;
} stretch;

static const char *next_marker(const char *text)
{
    for (const char *at = text; (at = strstr(at, "\n# ")); at++)
        if (wf_is_digit(at[3]))
            return at + 1;
    return text + strlen(text);
}

/* False at the end, and at a marker that is not well formed. */
static bool read_stretch(wf_scope *s, stretch *found, const char *text)
{
    const char *line = wf_copy_until(s, text, "\n"), *quote = strrchr(line, '"');
    const char *code = text + strlen(line);
    if (!quote || *code++ != '\n')
        return false;
    found->next = next_marker(text);
    found->place = wf_copy_bytes(s, line, (size_t)(quote + 1 - line));
    found->flags = quote + 1;
    found->code = wf_copy_bytes(s, code, (size_t)(found->next - code));
    return true;
}

/* A pragma's effect may end with the header, and a raw string may hold a marker's likeness. */
static bool is_safe(wf_scope *s, const stretch *each)
{
    const char *code = wf_replace(s, each->code, "#pragma GCC diagnostic", "");
    return strchr(each->flags, '3') || (!strstr(code, "#pragma") && !strstr(code, "R\""));
}

bool wf_cut_after_torch(wf_scope *s, wf_cut *cut, wf_bytes text)
{
    wf_buffer start = {0}, markers = {0};
    size_t depth = 0; /* of the includes, from the outermost of torch's */
    stretch each;
    *cut = (wf_cut){0};
    if (strlen(text.data) != text.size)
        return false;
    for (const char *at = text.data; read_stretch(s, &each, at); at = each.next) {
        bool has_code = each.code[strspn(each.code, WF_SPACES)];
        if (strchr(each.flags, '1') && (depth || strstr(each.place, "/torch/include/")))
            depth++;
        if (strchr(each.flags, '2') && depth && !--depth)
            *cut = (wf_cut){.markers = wf_copy(s, wf_buffer_text(&markers)), .rest = at};
        if (!depth && has_code && (cut->rest || !is_safe(s, &each)))
            break;
        wf_appendf(s, &markers, "%s%s\n", each.place, each.flags);
        const char *kind = strstr(each.flags, " 3");
        if (has_code)
            wf_appendf(s, &start, "%s%s\n%s", each.place, kind ? kind : "", each.code);
    }
    cut->start = wf_buffer_text(&start);
    return cut->rest && !depth;
}

const char *wf_cut_rest(wf_scope *s, const wf_cut *cut, const char *header)
{
    /* The first marker names the source. gcc looks for the pragma before any other. */
    int first = (int)strcspn(cut->markers, "\n");
    return wf_format(s, "%.*s\n#pragma GCC pch_preprocess \"%s\"%s%s", first, cut->markers, header,
                     cut->markers + first, cut->rest);
}
