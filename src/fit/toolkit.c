#include "fit/toolkit.h"

/* CUDA versions as major * 100 + minor. A GPU newer than all of these is left to nvcc to refuse. */
static const struct {
    unsigned sm, first, last;
} supported[] = {
    {35, 0, 1108},  {37, 0, 1108},  {50, 0, 1209},  {52, 0, 1209},     {53, 0, 1209},
    {60, 0, 1209},  {61, 0, 1209},  {62, 0, 1209},  {70, 0, 1209},     {72, 0, 1209},
    {75, 1000, 0},  {80, 1100, 0},  {86, 1101, 0},  {87, 1104, 0},     {88, 1300, 0},
    {89, 1108, 0},  {90, 1108, 0},  {100, 1208, 0}, {101, 1208, 1209}, {103, 1209, 0},
    {107, 1304, 0}, {110, 1300, 0}, {120, 1208, 0}, {121, 1209, 0},
};

static bool supports(const wf_version *nvcc, size_t row)
{
    uint64_t version = wf_version_part(nvcc, 0) * 100 + wf_version_part(nvcc, 1);
    return version >= supported[row].first &&
           (!supported[row].last || version <= supported[row].last);
}

unsigned wf_nvcc_spelling(const wf_version *nvcc, const wf_target *gpu)
{
    bool is_known = false;
    for (size_t row = 0; row < WF_COUNT(supported); row++) {
        if (wf_target_level(&(wf_target){.sm = supported[row].sm}) != wf_target_level(gpu))
            continue;
        if (supports(nvcc, row))
            return supported[row].sm;
        is_known = true;
    }
    return is_known ? 0 : gpu->sm;
}

unsigned wf_nvcc_oldest(const wf_version *nvcc)
{
    size_t row = 0;
    while (row + 1 < WF_COUNT(supported) && !supports(nvcc, row))
        row++;
    return supported[row].sm;
}

/* NULL if it suits. */
static const char *objection(wf_scope *s, const wf_toolkit *toolkit, const wf_stack *torch,
                             const wf_variant *variant, const wf_targets *gpus)
{
    const wf_version *version = toolkit->stack.version;
    if (torch->version && !wf_version_shares(version, torch->version, 1))
        return wf_format(s, "does not match this torch, which is for %s", wf_stack_text(s, torch));
    if (variant && !wf_specifier_allows(variant->toolkit, version))
        return wf_format(s, "is not %s, as the package needs", variant->toolkit->text);
    WF_EACH (gpu, *gpus)
        if (gpu->kind != WF_GFX && !wf_nvcc_spelling(version, gpu))
            return wf_format(s, "cannot compile for %s", gpu->name);
    return NULL;
}

wf_toolkits wf_judge_toolkits(wf_scope *s, wf_verdict *verdict, const wf_host *host,
                              const wf_variant *variant, const wf_targets *gpus)
{
    const wf_stack *torch = &host->torch.stack;
    bool is_rocm = gpus->count ? gpus->items[0].kind == WF_GFX : torch->kind == WF_STACK_ROCM;
    wf_stack_kind kind = is_rocm ? WF_STACK_ROCM : WF_STACK_CUDA;
    const char *compiler = wf_stack_compiler(kind);
    wf_toolkits suitable = {0}, others = {0};
    wf_strings objections = {0};
    WF_EACH (toolkit, host->toolkits) {
        if (toolkit->stack.kind != kind)
            continue;
        const char *why = objection(s, toolkit, torch, variant, gpus);
        WF_PUSH(s, why ? &others : &suitable, *toolkit);
        if (why)
            WF_PUSHF(s, &objections, "%s %s in %s %s", compiler, toolkit->stack.version->text,
                     toolkit->path, why);
    }
    if (suitable.count)
        return suitable;
    const char *message =
        objections.count ? wf_format(s, "cannot be compiled: %s", wf_join(s, &objections, "; "))
                         : wf_format(s, "needs %s to be compiled, and none was found", compiler);
    if (others.count)
        wf_verdict_refuse(s, verdict, WF_CODE_TOOLKIT, message);
    else
        wf_findings_add(s, &verdict->problems, WF_CODE_TOOLKIT, message);
    return verdict->allowed & 1u << WF_CODE_TOOLKIT ? others : suitable;
}
