#include "catalog/label.h"

#include "fit/judge.h"
#include "fit/tags.h"

/* What follows `word` and maybe a dot, where that is a number. */
static const char *number_after(const char *label, const char *word)
{
    for (const char *at = label; (at = wf_after(at, word));)
        if (wf_is_digit(at[*at == '.']))
            return at + (*at == '.');
    return NULL;
}

/* "12" is a major alone; "128" and "12.8" are both 12.8. `major_digits` is 2 for CUDA, 1 for ROCm.
 */
static const wf_version *read_stack_version(wf_scope *s, const char *at, size_t major_digits)
{
    size_t digits = strspn(at, WF_DIGITS);
    int major = (int)major_digits;
    if (digits == major_digits + 1)
        return wf_version_parse(s, wf_format(s, "%.*s.%c", major, at, at[major]));
    if (digits != major_digits)
        return NULL;
    bool dotted = at[digits] == '.' && strspn(at + digits + 1, WF_DIGITS) == 1;
    return wf_version_parse(s, wf_copy_bytes(s, at, digits + (dotted ? 2 : 0)));
}

static wf_stack read_stack(wf_scope *s, const char *label)
{
    const char *at;
    if ((at = number_after(label, "cu")))
        return (wf_stack){WF_STACK_CUDA, read_stack_version(s, at, 2)};
    if ((at = number_after(label, "rocm")) || (at = number_after(label, "hip")))
        return (wf_stack){WF_STACK_ROCM, read_stack_version(s, at, 1)};
    return (wf_stack){.kind = strstr(label, "cpu") ? WF_STACK_CPU : WF_STACK_UNKNOWN};
}

static void read_torch(wf_scope *s, wf_needs *needs, const char *label)
{
    const char *at = number_after(label, "torch");
    if (!at)
        at = number_after(label, "pt");
    const wf_version *torch = wf_version_parse_start(s, at);
    /* Without dots, "210" may be 2.1.0 or 2.10: it is left unknown. */
    if (!torch || torch->release.count < 2)
        return;
    at += strspn(at, WF_DIGITS ".");
    if (wf_skip(&at, "andhigher")) {
        needs->torch = wf_specifier_parse(s, wf_format(s, ">=%s", torch->text));
        return;
    }
    if (wf_skip(&at, "dev") && wf_is_digit(*at))
        torch = wf_version_parse(
            s, wf_format(s, "%s.dev%.8s", torch->text, wf_copy_while(s, at, WF_DIGITS)));
    needs->torch = wf_torch_series(s, torch);
    needs->built_for_torch = torch->release.count > 2 ? torch : NULL;
}

wf_needs wf_label_read(wf_scope *s, const char *local)
{
    wf_needs needs = {0};
    if (!local)
        return needs;
    needs.stack = read_stack(s, local);
    read_torch(s, &needs, local);
    const char *abi = wf_after(local, "cxx11abi");
    if (abi && wf_is_one_of(*abi, "t1f0"))
        needs.cxx11_abi = wf_maybe_of(wf_is_one_of(*abi, "t1"));
    return needs;
}

static wf_stack read_channel(wf_scope *s, const char *url)
{
    wf_stack stack = {0};
    wf_strings folders = wf_split(s, url, "/");
    /* A local folder's name is no publisher's claim. */
    for (size_t i = 2; !wf_starts_with(url, "file:") && i + 1 < folders.count; i++) {
        const char *version = folders.items[i];
        if ((wf_skip(&version, "cu") || wf_skip(&version, "rocm")) &&
            wf_made_of(version, WF_DIGITS "."))
            stack = read_stack(s, folders.items[i]);
    }
    return stack;
}

wf_needs wf_label_read_file(wf_scope *s, const wf_filename *file, const char *url)
{
    wf_needs needs = wf_label_read(s, file->version->local);
    if (needs.stack.kind == WF_STACK_UNKNOWN && url)
        needs.stack = read_channel(s, url);
    needs.tags = &file->tags;
    needs.glibc = wf_tags_glibc(s, &file->tags);
    return needs;
}
