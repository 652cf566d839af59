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

/* "27" is 2.7, "260" is 2.6.0 and "2100" is 2.10.0. Only "210" to "229" have two readings. */
static const wf_version *read_undotted(wf_scope *s, const char *digits, wf_undotted undotted)
{
    size_t count = strlen(digits);
    bool is_ambiguous = count == 3 && wf_is_one_of(digits[1], "12");
    if (count < 2 || count > 4 || (is_ambiguous && undotted == WF_UNDOTTED_UNKNOWN))
        return NULL;
    if (count == 2 || (is_ambiguous && undotted == WF_UNDOTTED_MINOR))
        return wf_version_parse(s, wf_format(s, "%c.%s", *digits, digits + 1));
    if (count == 4 && !wf_is_one_of(digits[1], "12"))
        return NULL;
    return wf_version_parse(
        s, wf_format(s, "%c.%.*s.%c", *digits, (int)count - 2, digits + 1, digits[count - 1]));
}

/* NGC's releases are named by year and month. In "torch28.5059fd" the second part is a commit. */
static const wf_version *read_ngc(wf_scope *s, const char *text)
{
    const char *at = text;
    uint64_t year, month;
    bool is_date = wf_skip_number(&at, &year) && at == text + 2 && wf_skip(&at, ".") &&
                   wf_skip_number(&at, &month) && month <= 12 &&
                   (!*at || wf_starts_with(at, "cxx"));
    return is_date ? wf_version_of(s, year, month) : NULL;
}

static void read_torch(wf_scope *s, wf_needs *needs, const char *label, wf_undotted undotted)
{
    const char *at = number_after(label, "torch");
    if (!at && !(at = number_after(label, "pt")))
        return;
    if ((needs->ngc = read_ngc(s, at)))
        return;
    size_t digits = strspn(at, WF_DIGITS);
    const wf_version *torch = digits == 1
                                  ? wf_version_parse_start(s, at)
                                  : read_undotted(s, wf_copy_bytes(s, at, digits), undotted);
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

/* "sm80sm89sm90". */
static void read_targets(wf_scope *s, wf_needs *needs, const char *label)
{
    wf_gpu_code code = {.units = 1};
    const char *at = wf_after(label, ".sm");
    for (uint64_t sm; at && wf_skip_number(&at, &sm) && sm >= 30 && sm < 1000;
         at = wf_skip(&at, "sm") ? at : NULL)
        wf_targets_add(s, &code.targets,
                       wf_target_cuda(s, WF_CUBIN, (unsigned)sm,
                                      (char)(wf_skip(&at, "a")   ? 'a'
                                             : wf_skip(&at, "f") ? 'f'
                                                                 : 0)));
    needs->gpu_code_known = code.targets.count;
    wf_needs_add_code(s, needs, &code);
}

wf_needs wf_label_read(wf_scope *s, const char *local, wf_undotted undotted)
{
    wf_needs needs = {0};
    if (!local)
        return needs;
    needs.stack = read_stack(s, local);
    read_torch(s, &needs, local, undotted);
    read_targets(s, &needs, local);
    const char *abi = wf_after(local, "cxx11abi");
    if (abi && wf_is_one_of(*abi, "t1f0"))
        needs.cxx11_abi = wf_maybe_of(wf_is_one_of(*abi, "t1"));
    return needs;
}

static wf_stack read_channel(wf_scope *s, wf_table *known, const char *url)
{
    wf_stack stack = {0};
    /* A local folder's name is no publisher's claim. */
    const char *host = wf_starts_with(url, "file:") ? NULL : wf_after(url, "://");
    for (const char *slash = host ? strchr(host, '/') : NULL, *next;
         slash && (next = strchr(slash + 1, '/')); slash = next) {
        const char *folder = slash + 1, *version = folder;
        bool is_new;
        if (!wf_is_one_of(*folder, "rc") ||
            (!wf_skip(&version, "rocm") && !wf_skip(&version, "cu")))
            continue;
        if (*folder == 'r' && version == next)
            stack = (wf_stack){.kind = WF_STACK_ROCM};
        if (!wf_is_digit(*version) || !wf_is_one_of(version[strspn(version, WF_DIGITS ".")], "/_"))
            continue;
        wf_stack *read = wf_table_at(s, &is_new, known, (wf_bytes){folder, (size_t)(next - folder)},
                                     sizeof *read);
        if (is_new)
            *read = read_stack(s, wf_copy_until(s, folder, "/_"));
        stack = *read;
    }
    return stack;
}

wf_stack wf_label_read_channel(wf_scope *s, const char *url)
{
    return read_channel(s, &(wf_table){0}, url);
}

wf_needs wf_label_read_file(wf_scope *s, wf_label_memory *memory, const wf_filename *file,
                            const char *url, wf_undotted undotted)
{
    const char *local = file->version->local ? file->version->local : "";
    bool is_new;
    wf_needs *label =
        wf_table_at(s, &is_new, &memory->labels[undotted], wf_bytes_of(local), sizeof *label);
    if (is_new)
        *label = wf_label_read(s, local, undotted);
    const wf_version **glibc =
        wf_table_at(s, &is_new, &memory->glibcs, WF_BYTES_OF(file->tags), sizeof(void *));
    if (is_new && file->tags)
        *glibc = wf_tags_glibc(s, file->tags);

    wf_needs needs = *label;
    if (needs.stack.kind == WF_STACK_UNKNOWN && url)
        needs.stack = read_channel(s, &memory->channels, url);
    /* The two ABIs are libstdc++'s; Windows builds only copy the name. */
    if (file->tags && wf_strings_have(&file->tags->platforms, "win_amd64"))
        needs.cxx11_abi = WF_UNKNOWN;
    needs.tags = file->tags;
    needs.glibc = *glibc;
    return needs;
}
