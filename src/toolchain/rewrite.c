#include "toolchain/rewrite.h"

#include "base/file.h"
#include "fit/judge.h"
#include "toolchain/nvcc_line.h"

enum { UNUSABLE, UNLISTED, FROM_PTX, SAME_MAJOR, RUNS_THERE, FAMILY, EXACT };

static int suitability(const wf_gencode *listed, const wf_target *gpu)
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

/* Picks the most suitable code, then the newest, then the one with a suffix. */
static const wf_gencode *best_for(const wf_gencodes *listed, const wf_target *gpu)
{
    const wf_gencode *best = NULL;
    unsigned best_score = 0;
    WF_EACH (candidate, *listed) {
        unsigned score = (unsigned)suitability(candidate, gpu) * 10000 + candidate->arch.sm * 2 +
                         (candidate->code.suffix != 0);
        if (suitability(candidate, gpu) != UNUSABLE && score > best_score) {
            best = candidate;
            best_score = score;
        }
    }
    return best;
}

static bool knows(const wf_version *nvcc, const wf_target *target)
{
    return wf_nvcc_spelling(nvcc, target) && wf_nvcc_nearest(nvcc, target->sm) == target->sm;
}

/*
 * Prefers a cubin for the GPU itself, which saves the driver compiling PTX at every start. A link
 * always gets one, since it then takes whichever code its objects have been narrowed to.
 */
static wf_gencode retargeted(wf_scope *s, const wf_gencode *from, const wf_nvcc_line *line,
                             const wf_target *gpu, const wf_version *nvcc)
{
    bool runs = from->code.kind == WF_CUBIN && wf_target_runs_on(&from->code, gpu, NULL);
    unsigned sm = wf_nvcc_spelling(nvcc, gpu);
    if (runs && (!sm || (knows(nvcc, &from->code) && !line->links_objects)))
        return *from;
    if (!sm)
        return (wf_gencode){from->arch, from->arch};
    return (wf_gencode){from->arch, wf_target_cuda(s, WF_CUBIN, sm, from->code.suffix)};
}

static void emit(wf_scope *s, wf_strings *flags, wf_gencode chosen)
{
    wf_strings_add_once(
        s, flags, wf_format(s, "-gencode=arch=%s,code=%s", chosen.arch.name, chosen.code.name));
}

static wf_gencode gencode_for(wf_scope *s, unsigned sm, char suffix)
{
    return (wf_gencode){wf_target_cuda(s, WF_PTX, sm, suffix),
                        wf_target_cuda(s, WF_CUBIN, sm, suffix)};
}

/* A suffix only adds instructions, so it may go on the GPU's own `arch`, and on no other. */
static void emit_forms(wf_scope *s, wf_strings *flags, wf_gencode best, const wf_gencodes *listed,
                       const wf_target *gpu)
{
    wf_code_forms forms = wf_gpu_code_forms(s, gpu);
    bool is_own = best.code.kind == WF_CUBIN && wf_target_level(&best.arch) == wf_target_level(gpu);
    WF_EACH (form, forms) {
        wf_gencode exact = gencode_for(s, best.arch.sm, form->suffix);
        bool is_listed = WF_ANY(other, *listed, wf_equal(other->arch.name, exact.arch.name));
        bool is_exact = !best.arch.suffix || (is_listed && (form->suffix || forms.count > 1));
        wf_gencode chosen = is_own && is_exact ? exact : best;
        emit(s, flags, chosen);
        if (form->has_ptx)
            emit(s, flags, (wf_gencode){chosen.arch, chosen.arch});
    }
}

static void emit_lto(wf_scope *s, wf_strings *flags, wf_gencode chosen)
{
    chosen.code.name = wf_replace(s, chosen.code.name, "compute_", "lto_");
    emit(s, flags, chosen);
}

/* The link may ask for a suffix or for none, so both forms of the newest code stay. */
static bool emit_newest_lto(wf_scope *s, wf_strings *flags, const wf_gencodes *listed,
                            const wf_target *gpu)
{
    const wf_gencode *best = best_for(listed, gpu);
    WF_EACH (each, *listed)
        if (best && each->arch.sm == best->arch.sm && suitability(each, gpu) != UNUSABLE)
            emit_lto(s, flags, *each);
    return best;
}

static void emit_for_gpu(wf_scope *s, wf_strings *flags, wf_narrowed *result,
                         const wf_nvcc_line *line, const wf_target *gpu, const wf_version *nvcc)
{
    const wf_gencode *best = best_for(&line->code, gpu);
    unsigned sm = wf_nvcc_spelling(nvcc, gpu);
    bool has_lto = emit_newest_lto(s, flags, &line->lto, gpu);
    bool takes_any = line->arch_keyword || (!line->code.count && !line->lto.count);
    if (best)
        emit_forms(s, flags, retargeted(s, best, line, gpu, nvcc), &line->code, gpu);
    else if (takes_any && sm)
        emit_forms(s, flags, gencode_for(s, sm, 0), &line->code, gpu);
    else if (!has_lto)
        wf_targets_add(s, &result->unserved, *gpu);
    if (best && suitability(best, gpu) == UNLISTED)
        wf_targets_add(s, &result->unlisted, *gpu);
}

/* A unit with no usable target keeps its first, since the link needs its host symbols. */
static void emit_first(wf_scope *s, wf_strings *flags, const wf_nvcc_line *line,
                       const wf_version *nvcc)
{
    const wf_gencode *known = WF_FIRST(each, line->code, knows(nvcc, &each->code));
    if (line->code.count)
        emit(s, flags, known ? *known : line->code.items[0]);
    if (line->lto.count)
        emit_lto(s, flags, line->lto.items[0]);
}

/* nvcc refuses sm_100 beside sm_100f, which runs wherever it does. */
static bool is_covered_by_family(wf_scope *s, const char *flag, const wf_strings *flags)
{
    const char *family = wf_format(s, "=%sf", wf_after(flag, ",code="));
    return wf_starts_with(family, "=sm_") && WF_ANY(other, *flags, wf_ends_with(*other, family));
}

/*
 * Where it compiles, -dlto rules out -gencode. Its one -arch is as narrow as can be, and can be
 * linked for any later GPU. So only a command that leaves the choice open gets the oldest GPU's.
 */
static wf_strings with_lto_arch(wf_scope *s, wf_nvcc_line *line, const wf_strings *arguments,
                                const wf_targets *gpus, const wf_version *nvcc)
{
    const wf_target *gpu = gpus->items;
    unsigned sm = wf_nvcc_spelling(nvcc, gpu);
    bool wants_all = line->arch_keyword && !wf_equal(line->arch_keyword, "native");
    if (line->code.count || line->lto.count || !sm || (wants_all && gpus->count > 1))
        return *arguments;
    char suffix = wf_gpu_code_forms(s, gpu).items->suffix;
    WF_PUSHF(s, &line->rest, "-arch=%s", wf_target_cuda(s, WF_CUBIN, sm, suffix).name);
    return line->rest;
}

static wf_narrowed narrow(wf_scope *s, const wf_strings *arguments, const wf_targets *gpus,
                          const wf_version *nvcc)
{
    wf_nvcc_line line;
    wf_narrowed result = {.arguments = *arguments};
    wf_strings flags = {0};
    /* PTX or a cubin is a file that the package keeps for that very target. */
    if (!wf_nvcc_line_read(s, &line, arguments) || line.links_cubins ||
        (line.has_one_target && !line.links_objects))
        return result;
    if (line.optimises_at_link && line.compiles)
        return (wf_narrowed){.arguments = with_lto_arch(s, &line, arguments, gpus, nvcc)};

    WF_EACH (gpu, *gpus)
        emit_for_gpu(s, &flags, &result, &line, gpu, nvcc);
    if (!flags.count)
        emit_first(s, &flags, &line, nvcc);
    if (!flags.count)
        return result;
    WF_KEEP_IF(flag, flags, !is_covered_by_family(s, *flag, &flags));
    result.arguments = line.rest;
    wf_strings_add_all(s, &result.arguments, flags.items, line.has_one_target ? 1 : flags.count);
    return result;
}

wf_narrowed wf_narrow_nvcc(wf_scope *s, const wf_strings *arguments, const wf_targets *gpus,
                           const wf_version *nvcc)
{
    if (!gpus->count)
        return (wf_narrowed){.arguments = *arguments};
    wf_narrowed result = narrow(s, arguments, gpus, nvcc);
    /* For a GPU that is itself dropped, nvcc's refusal is better than code that cannot run. */
    if (gpus->items->sm >= wf_nvcc_oldest(nvcc))
        result.arguments = wf_nvcc_replace_dropped(s, &result.arguments, nvcc);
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
        wf_strings changed = WF_TEXTS(s, argument, *arguments, *argument);
        bool is_changed = false;
        WF_EACH (argument, changed) {
            const char *code = *argument;
            if (wf_skip(&code, plain) && wf_ends_with(code, strchr(gpu->name, '_'))) {
                *argument = wf_format(s, "-gencode=arch=compute_%ua,code=%sa", gpu->sm, code);
                is_changed = true;
            }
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
    /* The header has an #error that is guarded by a date such as 202002L. */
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

/* Reads the two characters after "++". Those with a letter are compilers' names for drafts. */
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

/* Finds the year in "-std=c++17", "-Xcompiler=-O2,-std=gnu++17" or the "c++17" after "--std". */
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
