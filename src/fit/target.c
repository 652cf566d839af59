#include "fit/target.h"

enum { ORIN = 87, OLD_THOR = 101, THOR = 110 };

wf_target wf_target_cuda(wf_scope *s, wf_target_kind kind, unsigned sm, char suffix)
{
    const char *name =
        wf_format(s, "%s_%u%s", kind == WF_PTX ? "compute" : "sm", sm, (char[]){suffix, '\0'});
    return (wf_target){.name = name, .kind = kind, .sm = sm, .suffix = suffix};
}

bool wf_target_parse(wf_scope *s, wf_target *target, const char *text)
{
    text = wf_lower(s, text);
    if (wf_starts_with(text, "gfx")) {
        *target = (wf_target){.name = text, .kind = WF_GFX};
        return wf_is_digit(text[3]) && wf_made_of(text, WF_LETTERS WF_DIGITS ":+-");
    }
    wf_target_kind kind = wf_skip(&text, "compute_") ? WF_PTX : WF_CUBIN;
    if (kind == WF_CUBIN && wf_skip(&text, "sm"))
        wf_skip(&text, "_");
    uint64_t sm;
    if (!wf_skip_number(&text, &sm) || sm > 999)
        return false;
    if (wf_skip(&text, ".")) {
        if (!wf_is_digit(*text))
            return false;
        sm = sm * 10 + (uint64_t)(*text++ - '0');
    }
    if (sm < 20 || sm > 499 || (*text && (text[1] || !wf_is_one_of(*text, "af"))))
        return false;
    *target = wf_target_cuda(s, kind, (unsigned)sm, *text);
    return true;
}

/* Each suffix has two bits of `asked`: one for its cubin, and then one for its PTX. */
static const char suffixes[] = {'\0', 'a', 'f'};

static unsigned bits_of(char suffix, bool has_ptx)
{
    unsigned place = 0;
    while (place < WF_COUNT(suffixes) - 1 && suffixes[place] != suffix)
        place++;
    return (has_ptx ? 3u : 1u) << 2 * place;
}

wf_code_forms wf_gpu_code_forms(wf_scope *s, const wf_target *gpu)
{
    wf_code_forms forms = {0};
    unsigned asked = gpu->asked ? gpu->asked : bits_of(0, false);
    for (size_t i = 0; i < WF_COUNT(suffixes); i++, asked >>= 2)
        if (asked & 1)
            WF_PUSH(s, &forms, (wf_code_form){suffixes[i], asked & 2});
    return forms;
}

static const char *spelled(wf_scope *s, const char *gpu, char suffix, bool has_ptx)
{
    return wf_format(s, "%s%s%s", gpu, (char[]){suffix, '\0'}, has_ptx ? "+PTX" : "");
}

wf_strings wf_gpus_spelled(wf_scope *s, const wf_targets *gpus)
{
    wf_strings words = {0};
    WF_EACH (gpu, *gpus)
        WF_EACH (form, wf_gpu_code_forms(s, gpu))
            WF_PUSH(s, &words, spelled(s, gpu->name, form->suffix, form->has_ptx));
    return words;
}

const char *wf_gpus_text(wf_scope *s, const wf_targets *gpus)
{
    return WF_JOIN(s, word, wf_gpus_spelled(s, gpus), *word, ", ");
}

const char *wf_gpus_for_torch(wf_scope *s, const wf_targets *gpus)
{
    wf_strings words = {0};
    /* Torch refuses a family's suffix, so the shim puts that back. */
    WF_EACH (gpu, *gpus)
        WF_EACH (form, wf_gpu_code_forms(s, gpu))
            wf_strings_add_once(s, &words,
                                spelled(s, wf_target_dotted(s, gpu),
                                        form->suffix == 'a' ? 'a' : '\0', form->has_ptx));
    return wf_join(s, &words, ";");
}

wf_targets wf_gpus_code(wf_scope *s, const wf_targets *gpus)
{
    wf_targets code = {0};
    WF_EACH (gpu, *gpus)
        WF_EACH (form, wf_gpu_code_forms(s, gpu)) {
            wf_targets_add(
                s, &code, form->suffix ? wf_target_cuda(s, WF_CUBIN, gpu->sm, form->suffix) : *gpu);
            if (form->has_ptx)
                wf_targets_add(s, &code, wf_target_cuda(s, WF_PTX, gpu->sm, form->suffix));
        }
    return code;
}

int wf_gpus_parse(wf_scope *s, wf_targets *gpus, const char *text)
{
    wf_strings words = wf_split(s, wf_lower(s, text), ",;" WF_SPACES);
    if (!words.count)
        WF_PUSH(s, &words, text);
    WF_EACH (word, words) {
        wf_target gpu;
        if (!wf_target_parse(s, &gpu, wf_replace(s, *word, "+ptx", "")))
            return wf_fail(s, WHEELFIT_USAGE,
                           "`%s` is not a GPU target; write it like sm_90, 9.0 or gfx1100, as "
                           "`wheelfit probe` shows it on a machine with that GPU",
                           *word);
        if (gpu.kind != WF_GFX) {
            unsigned asked = bits_of(gpu.suffix, gpu.kind == WF_PTX || wf_ends_with(*word, "+ptx"));
            gpu = wf_target_cuda(s, WF_CUBIN, gpu.sm, 0);
            gpu.asked = asked;
        }
        wf_targets_add(s, gpus, gpu);
    }
    return WHEELFIT_OK;
}

static int compare_targets(const void *left, const void *right)
{
    const wf_target *a = left, *b = right;
    if (a->kind != b->kind)
        return WF_ORDER(a->kind, b->kind);
    return a->sm != b->sm ? WF_ORDER(a->sm, b->sm) : strcmp(a->name, b->name);
}

void wf_targets_add(wf_scope *s, wf_targets *targets, wf_target target)
{
    wf_target *same = WF_FIND(*targets, &target, compare_targets);
    if (same) {
        same->asked |= target.asked;
        return;
    }
    WF_PUSH(s, targets, target);
    WF_SORT(*targets, compare_targets);
}

wf_strings wf_targets_names(wf_scope *s, const wf_targets *targets)
{
    return WF_TEXTS(s, target, *targets, target->name);
}

const char *wf_targets_text(wf_scope *s, const wf_targets *targets)
{
    return WF_JOIN(s, target, *targets, target->name, ", ");
}

const char *wf_target_dotted(wf_scope *s, const wf_target *target)
{
    if (target->kind == WF_GFX)
        return target->name;
    return wf_format(s, "%u.%u", target->sm / 10, target->sm % 10);
}

unsigned wf_target_level(const wf_target *target)
{
    return target->sm == OLD_THOR ? THOR : target->sm;
}

/* LLVM's generic processors. A name does not tell: gfx9-generic leaves out gfx908 and gfx90a. */
static const struct {
    const char *name, *members[10];
} generics[] = {
    {"gfx9-generic", {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"}},
    {"gfx9-4-generic", {"gfx942", "gfx950"}},
    {"gfx10-1-generic", {"gfx1010", "gfx1011", "gfx1012", "gfx1013"}},
    {"gfx10-3-generic",
     {"gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"}},
    {"gfx11-generic",
     {"gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153",
      "gfx1154"}},
    {"gfx11-7-generic", {"gfx1170", "gfx1171", "gfx1172"}},
    {"gfx12-generic", {"gfx1200", "gfx1201"}},
    {"gfx12-5-generic", {"gfx1250", "gfx1251"}},
    {"gfx13-generic", {"gfx1310"}},
};

static bool is_same_processor(const char *a, const char *b)
{
    size_t length = strcspn(a, ":");
    return strcspn(b, ":") == length && strncmp(a, b, length) == 0;
}

static bool is_generic_for(const char *code, const char *gpu)
{
    for (size_t i = 0; i < WF_COUNT(generics); i++)
        if (is_same_processor(generics[i].name, code))
            for (const char *const *member = generics[i].members; *member; member++)
                if (is_same_processor(*member, gpu))
                    return true;
    return false;
}

/* A feature such as ":xnack-" matters only if both sides state it. */
static bool gfx_runs_on(const char *code, const char *gpu)
{
    if (!is_same_processor(code, gpu) && !is_generic_for(code, gpu))
        return false;
    for (const char *want = strchr(code, ':'); want; want = strchr(want + 1, ':'))
        for (const char *have = strchr(gpu, ':'); have; have = strchr(have + 1, ':')) {
            size_t name = strcspn(want, "+-");
            if (strncmp(want, have, name) == 0 && want[name] != have[name])
                return false;
        }
    return true;
}

bool wf_target_is_tegra(const wf_target *gpu)
{
    unsigned sm = wf_target_level(gpu);
    return gpu->kind != WF_GFX && (sm == 53 || sm == 62 || sm == 72 || sm == ORIN || sm == THOR);
}

bool wf_target_runs_on(const wf_target *code, const wf_target *gpu, const wf_version *cuda)
{
    if (code->kind == WF_GFX || gpu->kind == WF_GFX)
        return code->kind == gpu->kind && gfx_runs_on(code->name, gpu->name);

    unsigned built = wf_target_level(code), present = wf_target_level(gpu);
    bool same_family = built / 10 == present / 10 && built <= present;
    if (built == present || code->suffix == 'a')
        return built == present;
    if (code->suffix == 'f')
        return same_family;
    if (code->kind == WF_PTX)
        return built <= present;

    /* Tegra shares no cubins, except that Orin takes its family's from CUDA 13.2. */
    bool orin_shares = cuda && wf_version_part(cuda, 0) * 100 + wf_version_part(cuda, 1) >= 1302;
    return same_family && !wf_target_is_tegra(code) &&
           (!wf_target_is_tegra(gpu) || (present == ORIN && orin_shares));
}
