#include "toolchain/rewrite.h"

#include "base/file.h"
#include "fit/judge.h"

/* `arch` sets __CUDA_ARCH__, and so decides what the source means: it stays, if nvcc knows it. */
typedef struct {
    wf_target arch, code;
} entry;

typedef WF_LIST(entry) entries;

static bool parse_name(wf_scope *s, wf_target *target, const char *name)
{
    return (wf_starts_with(name, "sm_") || wf_starts_with(name, "compute_")) &&
           wf_target_parse(s, target, name);
}

static bool add_entries(wf_scope *s, entries *listed, const char *arch, const char *codes)
{
    wf_target named, code;
    if (!parse_name(s, &named, arch))
        return false;
    wf_target virtual = wf_target_cuda(s, WF_PTX, named.sm, named.suffix);
    wf_strings names = wf_split(s, codes, ",[]\"\\");
    /* -arch=sm_80 by itself stands for the cubin and its PTX. */
    if (!codes)
        WF_ADD(s, &names, named.name, virtual.name);
    WF_EACH (name, names) {
        if (!parse_name(s, &code, *name))
            return false;
        /* compute_100f with sm_100 is a cubin for the family. */
        code =
            wf_target_cuda(s, code.kind, code.sm, (char)(code.suffix ? code.suffix : named.suffix));
        WF_PUSH(s, listed, (entry){virtual, code});
    }
    return names.count;
}

/* Moves the target flags to `listed`, and the other arguments to `rest`. */
static bool read_entries(wf_scope *s, entries *listed, wf_strings *rest,
                         const wf_strings *arguments)
{
    const char *arch = NULL, *codes = NULL, *value;
    for (const char *const *at = arguments->items; at && *at;) {
        if ((value = wf_take_flag(&at, "-gencode --generate-code"))) {
            const char *its_codes = wf_after(value, ",code=");
            if (!wf_skip(&value, "arch=") || !its_codes ||
                !add_entries(s, listed, wf_copy_until(s, value, ","), its_codes))
                return false;
        } else if ((value = wf_take_flag(&at, "-arch --gpu-architecture"))) {
            arch = value;
        } else if ((value = wf_take_flag(&at, "-code --gpu-code"))) {
            codes = codes ? wf_format(s, "%s,%s", codes, value) : value;
        } else {
            WF_PUSH(s, rest, *at++);
        }
    }
    if (!arch || wf_equal(arch, "native") || wf_starts_with(arch, "all"))
        return !codes;
    return add_entries(s, listed, arch, codes);
}

enum { UNUSABLE, UNLISTED, FROM_PTX, SAME_MAJOR, RUNS_THERE, FAMILY, EXACT };

static int merit(const entry *listed, const wf_target *gpu)
{
    const wf_target *code = &listed->code;
    unsigned built = wf_target_level(code), wanted = wf_target_level(gpu);
    bool same_major = built / 10 == wanted / 10;
    if (built > wanted || (code->suffix && !wf_target_runs_on(code, gpu, NULL)))
        return UNUSABLE;
    if (code->kind == WF_PTX)
        return FROM_PTX;
    if (built == wanted)
        return EXACT;
    if (wf_target_runs_on(code, gpu, NULL))
        return code->suffix ? FAMILY : RUNS_THERE;
    return same_major ? SAME_MAJOR : UNLISTED;
}

/* The best by merit, then the newest, then the one with a suffix. */
static const entry *best_for(const entries *listed, const wf_target *gpu)
{
    const entry *best = NULL;
    unsigned best_score = 0;
    WF_EACH (candidate, *listed) {
        unsigned score = (unsigned)merit(candidate, gpu) * 10000 + candidate->arch.sm * 2 +
                         (candidate->code.suffix != 0);
        if (merit(candidate, gpu) != UNUSABLE && score > best_score) {
            best = candidate;
            best_score = score;
        }
    }
    return best;
}

/* A cubin for the GPU itself, which saves the driver compiling PTX at every start. */
static entry retargeted(wf_scope *s, const entry *from, const wf_target *gpu,
                        const wf_version *nvcc)
{
    if (from->code.kind == WF_CUBIN && wf_target_runs_on(&from->code, gpu, NULL))
        return *from;
    unsigned sm = wf_nvcc_spelling(nvcc, gpu);
    if (!sm)
        return (entry){from->arch, from->arch};
    return (entry){from->arch, wf_target_cuda(s, WF_CUBIN, sm, from->arch.suffix)};
}

static void emit(wf_scope *s, wf_strings *flags, entry chosen, const wf_version *nvcc)
{
    unsigned oldest = wf_nvcc_oldest(nvcc);
    if (chosen.arch.sm < oldest && chosen.code.sm >= oldest)
        chosen.arch = wf_target_cuda(s, WF_PTX, oldest, 0);
    wf_strings_add_once(
        s, flags, wf_format(s, "-gencode=arch=%s,code=%s", chosen.arch.name, chosen.code.name));
}

static entry entry_for(wf_scope *s, unsigned sm, char suffix)
{
    return (entry){wf_target_cuda(s, WF_PTX, sm, suffix), wf_target_cuda(s, WF_CUBIN, sm, suffix)};
}

/* A suffix only adds instructions, so it may go on the GPU's own `arch`, and on no other. */
static void emit_orders(wf_scope *s, wf_strings *flags, entry best, const entries *listed,
                        const wf_target *gpu, const wf_version *nvcc)
{
    wf_code_orders orders = wf_gpu_orders(s, gpu);
    bool is_own = best.code.kind == WF_CUBIN && wf_target_level(&best.arch) == wf_target_level(gpu);
    WF_EACH (order, orders) {
        entry exact = entry_for(s, best.arch.sm, order->suffix);
        bool is_listed = WF_ANY(other, *listed, wf_equal(other->arch.name, exact.arch.name));
        bool is_exact = !best.arch.suffix || (is_listed && (order->suffix || orders.count > 1));
        entry chosen = is_own && is_exact ? exact : best;
        emit(s, flags, chosen, nvcc);
        if (order->has_ptx && chosen.arch.sm < wf_nvcc_oldest(nvcc))
            chosen = entry_for(s, wf_nvcc_oldest(nvcc), 0);
        if (order->has_ptx)
            emit(s, flags, (entry){chosen.arch, chosen.arch}, nvcc);
    }
}

wf_narrowed wf_narrow_nvcc(wf_scope *s, const wf_strings *arguments, const wf_targets *gpus,
                           const wf_version *nvcc)
{
    wf_narrowed result = {0};
    entries listed = {0};
    wf_strings flags = {0};
    if (!gpus->count || !read_entries(s, &listed, &result.arguments, arguments))
        return (wf_narrowed){.arguments = *arguments};

    WF_EACH (gpu, *gpus) {
        const entry *best = best_for(&listed, gpu);
        unsigned sm = wf_nvcc_spelling(nvcc, gpu);
        if (best)
            emit_orders(s, &flags, retargeted(s, best, gpu, nvcc), &listed, gpu, nvcc);
        else if (!listed.count && sm)
            emit_orders(s, &flags, entry_for(s, sm, 0), &listed, gpu, nvcc);
        else
            wf_targets_add(s, &result.unserved, *gpu);
        if (best && merit(best, gpu) == UNLISTED)
            wf_targets_add(s, &result.unlisted, *gpu);
    }
    /* Other units may serve the GPU, and the link needs this one's host symbols. */
    if (!flags.count && listed.count)
        emit(s, &flags, listed.items[0], nvcc);
    wf_strings_extend(s, &result.arguments, flags.items);
    return result;
}

const wf_target *wf_add_needed_suffix(wf_scope *s, wf_strings *arguments, const wf_targets *gpus,
                                      const char *errors)
{
    enum { FIRST_WITH_SUFFIX = 90 };
    WF_EACH (gpu, *gpus) {
        const char *plain = wf_format(s, "-gencode=arch=compute_%u,code=", gpu->sm);
        if (gpu->sm < FIRST_WITH_SUFFIX ||
            (!strstr(errors, wf_format(s, ".target '%s'", gpu->name)) &&
             !strstr(errors, wf_format(s, "architecture '%s'", gpu->name))))
            continue;
        wf_strings changed = {0};
        bool is_changed = false;
        WF_EACH (argument, *arguments) {
            const char *code = *argument;
            bool is_plain = wf_skip(&code, plain) && wf_ends_with(code, strchr(gpu->name, '_'));
            is_changed |= is_plain;
            WF_PUSH(s, &changed,
                    is_plain ? wf_format(s, "-gencode=arch=compute_%ua,code=%sa", gpu->sm, code)
                             : *argument);
        }
        *arguments = changed;
        if (is_changed)
            return gpu;
    }
    return NULL;
}

wf_narrowed wf_narrow_hipcc(wf_scope *s, const wf_strings *arguments, const wf_targets *gpus)
{
    wf_narrowed result = {0};
    wf_strings listed = {0}, kept = {0};
    if (!gpus->count)
        return (wf_narrowed){.arguments = *arguments};
    for (const char *const *at = arguments->items; at && *at;) {
        const char *value = wf_take_flag(&at, "--offload-arch --amdgpu-target");
        if (!value)
            WF_PUSH(s, &result.arguments, *at++);
        else if (!wf_equal(value, "native"))
            wf_strings_extend(s, &listed, wf_split(s, value, ",").items);
    }
    WF_EACH (gpu, *gpus) {
        bool is_served = !listed.count;
        if (is_served)
            wf_strings_add_once(s, &kept, gpu->name);
        WF_EACH (name, listed)
            if (wf_target_runs_on(&(wf_target){.name = *name, .kind = WF_GFX}, gpu, NULL)) {
                wf_strings_add_once(s, &kept, *name);
                is_served = true;
            }
        if (!is_served)
            wf_targets_add(s, &result.unserved, *gpu);
    }
    if (!kept.count && listed.count)
        WF_PUSH(s, &kept, listed.items[0]);
    WF_EACH (name, kept)
        WF_PUSHF(s, &result.arguments, "--offload-arch=%s", *name);
    return result;
}

static unsigned standard_of_headers(wf_scope *s, const char *folder)
{
    /* Its #error is guarded by a date such as 202002L. */
    const char *header = wf_file_peek_in(s, folder, "ATen/ATen.h");
    return (unsigned)(wf_number_after(header, "__cplusplus < ") / 100 % 100);
}

unsigned wf_standard_of_torch(wf_scope *s, const wf_torch *torch)
{
    return torch->folder ? standard_of_headers(s, wf_path_join(s, torch->folder, "include")) : 0;
}

static unsigned needed_by(wf_scope *s, const wf_invocation *call)
{
    WF_EACH (folder, wf_invocation_search_path(s, call)) {
        unsigned standard = standard_of_headers(s, *folder);
        if (standard)
            return standard;
    }
    return 0;
}

/* From the two characters after "++". The letters are what compilers called the drafts. */
static unsigned year_of(const char *name)
{
    static const struct {
        const char *name;
        unsigned year;
    } others[] = {{"98", 3},  {"0x", 11}, {"1y", 14}, {"1z", 17},
                  {"2a", 20}, {"2b", 23}, {"2c", 26}};
    for (size_t i = 0; i < WF_COUNT(others); i++)
        if (wf_starts_with(name, others[i].name))
            return others[i].year;
    return (unsigned)strtoul(name, NULL, 10);
}

/* Where the year is in "-std=c++17", "-Xcompiler=-O2,-std=gnu++17" or the "c++17" after "--std". */
static const char *find_year(const char *argument, const char *previous)
{
    bool is_value = wf_equal(previous, "-std") || wf_equal(previous, "--std");
    const char *at = is_value ? argument : wf_after(argument, "-std=");
    if (!at || wf_starts_with(argument, "-D") || (!wf_skip(&at, "c++") && !wf_skip(&at, "gnu++")))
        return NULL;
    return strlen(at) >= 2 ? at : NULL;
}

unsigned wf_standard_raise(wf_scope *s, wf_invocation *call)
{
    unsigned needed = wf_ends_with(call->source, ".c") ? 0 : needed_by(s, call), raised = 0;
    const char *previous = NULL;
    bool is_stated = false;
    WF_EACH (argument, call->arguments) {
        const char *year = find_year(*argument, previous);
        is_stated |= year != NULL;
        if (year && year_of(year) < needed) {
            *argument =
                wf_format(s, "%.*s%u%s", (int)(year - *argument), *argument, needed, year + 2);
            raised = needed;
        }
        previous = *argument;
    }
    if (is_stated || !needed)
        return raised;
    /* The host compilers' default has GNU's extensions, for which nvcc has no name. */
    WF_PUSHF(s, &call->arguments, "-std=%s++%u", call->dialect == WF_NVCC ? "c" : "gnu", needed);
    return needed;
}
