#include "toolchain/nvcc_line.h"

#include "fit/judge.h"
#include "toolchain/invocation.h"

#define GENCODE_FLAGS "-gencode --generate-code"
#define ARCH_FLAGS "-arch --gpu-architecture"
#define CODE_FLAGS "-code --gpu-code"
#define LIST_MARKS ",[]\"\\"

static bool parse_name(wf_scope *s, wf_target *target, const char *name)
{
    return (wf_starts_with(name, "sm_") || wf_starts_with(name, "compute_")) &&
           wf_target_parse(s, target, name);
}

static bool add_code(wf_scope *s, wf_nvcc_line *line, const wf_target *arch, const char *name)
{
    wf_target code;
    bool is_lto = wf_skip(&name, "lto_");
    if (!parse_name(s, &code, is_lto ? wf_format(s, "compute_%s", name) : name))
        return false;
    /* compute_100f with sm_100 is a cubin for the family. */
    code = wf_target_cuda(s, code.kind, code.sm, (char)(code.suffix ? code.suffix : arch->suffix));
    wf_gencodes *list = is_lto ? &line->lto : &line->code;
    WF_PUSH(s, list, (wf_gencode){wf_target_cuda(s, WF_PTX, arch->sm, arch->suffix), code});
    return true;
}

static bool add_codes(wf_scope *s, wf_nvcc_line *line, const char *arch, const wf_strings *codes)
{
    wf_target named;
    return arch && codes->count && parse_name(s, &named, arch) &&
           WF_ALL(code, *codes, add_code(s, line, &named, *code));
}

/* "arch=compute_80,code=[sm_80,compute_80]", with the two keys in either order. */
static bool add_gencode(wf_scope *s, wf_nvcc_line *line, const char *value)
{
    const char *arch = NULL;
    wf_strings codes = {0};
    WF_EACH (word, wf_split(s, wf_replace(s, value, "code=", ","), LIST_MARKS)) {
        if (!arch && wf_starts_with(*word, "arch="))
            arch = wf_after(*word, "=");
        else
            WF_PUSH(s, &codes, *word);
    }
    return add_codes(s, line, arch, &codes);
}

/* -arch=sm_90a by itself stands for the cubin, its PTX, and the PTX of plain sm_90. */
static bool add_lone_arch(wf_scope *s, wf_nvcc_line *line, const char *arch)
{
    wf_target named;
    if (!parse_name(s, &named, arch) || !add_code(s, line, &named, arch))
        return false;
    wf_target plain = wf_target_cuda(s, WF_PTX, named.sm, 0);
    return add_code(s, line, &named, wf_format(s, "compute_%s", wf_after(arch, "_"))) &&
           add_code(s, line, &plain, plain.name);
}

static void note_purpose(wf_nvcc_line *line, const char *argument, const char *next)
{
    static const char *const one_target[] = {
        "-ptx", "--ptx", "-cubin", "--cubin", "-optix-ir", "--optix-ir", "-ltoir", "--ltoir", NULL};
    static const char *const lto[] = {"-dlto", "--dlink-time-opt", "-lto", "--lto", NULL};
    static const char *const objects[] = {"[!-]*.o", "[!-]*.a", "-dlink", "--device-link", NULL};
    static const char *const sources[] = {"[!-]*.cu", "-x=cu", "--x=cu", NULL};
    bool names_language = wf_equal(argument, "-x") || wf_equal(argument, "--x");
    line->has_one_target |= wf_matches_any(argument, one_target);
    line->optimises_at_link |= wf_matches_any(argument, lto);
    line->links_objects |= wf_matches_any(argument, objects);
    line->links_cubins |= wf_matches_any(argument, (const char *[]){"[!-]*.cubin", NULL});
    line->compiles |= wf_matches_any(argument, sources) || (names_language && wf_equal(next, "cu"));
}

/* Copies the argument at the cursor, with its value if that could be taken for something else. */
static void copy_argument(wf_scope *s, wf_strings *copy, const char *const **cursor)
{
    const char *const *start = *cursor;
    if (!wf_take_passed_value(cursor) && !wf_take_flag(cursor, "-o --output-file"))
        ++*cursor;
    wf_strings_add_all(s, copy, start, (size_t)(*cursor - start));
}

bool wf_nvcc_line_read(wf_scope *s, wf_nvcc_line *line, const wf_strings *arguments)
{
    const char *arch = NULL, *value;
    wf_strings codes = {0};
    *line = (wf_nvcc_line){0};
    for (const char *const *at = arguments->items; at && *at;) {
        if ((value = wf_take_flag(&at, GENCODE_FLAGS))) {
            if (!add_gencode(s, line, value))
                return false;
        } else if ((value = wf_take_flag(&at, ARCH_FLAGS))) {
            arch = value;
        } else if ((value = wf_take_flag(&at, CODE_FLAGS))) {
            wf_strings_extend(s, &codes, wf_split(s, value, LIST_MARKS).items);
        } else {
            note_purpose(line, at[0], at[1]);
            copy_argument(s, &line->rest, &at);
        }
    }
    if (codes.count)
        return add_codes(s, line, arch, &codes);
    if (arch && (wf_equal(arch, "native") || wf_starts_with(arch, "all")))
        line->arch_keyword = arch;
    return !arch || line->arch_keyword || add_lone_arch(s, line, arch);
}

unsigned wf_nvcc_nearest(const wf_version *nvcc, unsigned sm)
{
    unsigned spelt = wf_nvcc_spelling(nvcc, &(wf_target){.sm = sm});
    return WF_MAX(spelt ? spelt : sm, wf_nvcc_oldest(nvcc));
}

/* Every number that follows an underscore is a target's. */
static const char *with_successors(wf_scope *s, const char *text, const wf_version *nvcc)
{
    wf_buffer changed = {0};
    while (*text) {
        uint64_t sm;
        wf_append_bytes(s, &changed, text, 1);
        if (*text++ == '_' && wf_skip_number(&text, &sm))
            wf_appendf(s, &changed, "%u", wf_nvcc_nearest(nvcc, (unsigned)sm));
    }
    return wf_buffer_text(&changed);
}

wf_strings wf_nvcc_replace_dropped(wf_scope *s, const wf_strings *arguments, const wf_version *nvcc)
{
    wf_strings changed = {0};
    for (const char *const *at = arguments->items; at && *at;) {
        const char *const *start = at;
        if (!wf_take_flag(&at, GENCODE_FLAGS " " ARCH_FLAGS " " CODE_FLAGS)) {
            copy_argument(s, &changed, &at);
            continue;
        }
        for (; start != at; start++)
            WF_PUSH(s, &changed, with_successors(s, *start, nvcc));
    }
    return changed;
}
