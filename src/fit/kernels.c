#include "fit/kernels.h"

#include "base/path.h"

/* The patterns are regular expressions, for a word of a unit's name and for a mangled name. */
static const struct {
    const char *name, *in_unit, *in_symbol;
} types[] = {
    {"bf16", "bf16|bfloat16", "bf16|bfloat16|BFloat16"},
    {"e4m3", "e4m3", "e4m3"},
    {"e5m2", "e5m2", "e5m2"},
    {"fp16", "fp16|f16|float16|half", "fp16|6half_t|6__half|4Half|DF16_"},
};

#define WORD(pattern) "(^|[_.-])(" pattern ")([_.-]|$)"
#define HEAD_SIZE "(hdim|hd|head_?dim|head_?size|head)_?"

uint64_t wf_head_size_of(const char *name)
{
    uint64_t size;
    return wf_skip(&name, "hdim") && wf_skip_number(&name, &size) && !*name ? size : 0;
}

bool wf_is_kernel_name(const char *name)
{
    for (size_t i = 0; i < WF_COUNT(types); i++)
        if (wf_equal(types[i].name, name))
            return true;
    return wf_head_size_of(name);
}

wf_strings wf_kernels_of_unit(wf_scope *s, const char *path)
{
    const char *name = wf_lower(s, wf_path_name(path));
    wf_strings kernels = {0}, size = wf_match(s, name, WORD(HEAD_SIZE "([1-9][0-9]*)"));
    if (!size.count)
        return kernels;
    WF_PUSHF(s, &kernels, "hdim%s", size.items[4]);
    for (size_t i = 0; i < WF_COUNT(types); i++)
        if (wf_match(s, name, wf_format(s, WORD("%s"), types[i].in_unit)).count)
            WF_PUSH(s, &kernels, types[i].name);
    /* A unit that names two types mixes them, and so is needed for either. */
    if (kernels.count > 2)
        return WF_STRINGS(s, kernels.items[0]);
    return kernels;
}

static int by_size(const void *left, const void *right)
{
    uint64_t a = wf_head_size_of(*(const char *const *)left),
             b = wf_head_size_of(*(const char *const *)right);
    if (a && b)
        return WF_ORDER(a, b);
    return a || b ? WF_ORDER(b, a) : wf_by_string(left, right);
}

wf_strings wf_sizes_in_order(wf_scope *s, const wf_strings *names)
{
    wf_strings sizes = WF_FILTER(s, name, *names, wf_head_size_of(*name));
    size_t next = 0;
    WF_SORT(sizes, by_size);
    return WF_TEXTS(s, name, *names, wf_head_size_of(*name) ? sizes.items[next++] : *name);
}

wf_strings wf_kernels_of_units(wf_scope *s, const wf_strings *paths)
{
    wf_strings all = {0};
    WF_EACH (path, *paths)
        WF_EACH (kernel, wf_kernels_of_unit(s, *path))
            wf_strings_add_once(s, &all, *kernel);
    WF_SORT(all, by_size);
    return all;
}

static bool is_in_symbol(wf_scope *s, const char *kernel, const char *symbol)
{
    for (size_t i = 0; i < WF_COUNT(types); i++)
        if (wf_equal(types[i].name, kernel))
            return wf_match(s, symbol, types[i].in_symbol).count;
    /* The size is a template's argument, which is mangled as in Li128E, or is part of the name. */
    const char *size = wf_after(kernel, "hdim");
    return wf_match(s, symbol, wf_format(s, "L[ijlm]%sE|" HEAD_SIZE "%s([^0-9]|$)", size, size))
        .count;
}

wf_strings wf_kernels_of_symbol(wf_scope *s, const wf_strings *kernels, const char *symbol)
{
    wf_strings found = {0};
    /* A function of torch or of the standard library may have such template arguments too. */
    if (!wf_match(s, symbol, "^_ZN?K?(2at|3c10|5torch|St)").count)
        found = WF_FILTER(s, kernel, *kernels, is_in_symbol(s, *kernel, symbol));
    return WF_ANY(kernel, found, wf_head_size_of(*kernel)) ? found : (wf_strings){0};
}

wf_strings wf_kernels_omitted(wf_scope *s, const wf_strings *kernels, const wf_strings *keep)
{
    return WF_FILTER(s, kernel, *kernels,
                     !wf_strings_have(keep, *kernel) &&
                         WF_ANY(kept, *keep,
                                wf_strings_have(kernels, *kept) &&
                                    !wf_head_size_of(*kept) == !wf_head_size_of(*kernel)));
}
