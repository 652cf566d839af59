/* Whether a machine can run a build of torch. */
#include "base/embedded.h"
#include "fit/judge.h"
#include "plan/torch.h"

static unsigned oldest_gpu(wf_scope *s, const wf_torch *torch)
{
    uint64_t oldest = 0;
    WF_JSON_EACH (rule, wf_embedded_json(s, WF_TORCH_FACTS, "oldest_gpus"))
        if (wf_specifier_allows(wf_specifier_parse(s, wf_json_text(rule, "torch")),
                                torch->version) &&
            wf_specifier_allows(wf_specifier_parse(s, wf_json_text(rule, "cuda")),
                                torch->stack.version))
            oldest = WF_MAX(oldest, wf_json_count(rule, "sm"));
    return (unsigned)oldest;
}

/* With an older CUDA, a Jetson runs only JetPack's own builds. */
static bool serves_jetson(wf_scope *s, const wf_version *cuda, const wf_target *gpu)
{
    const cJSON *rules = wf_embedded_json(s, WF_TORCH_FACTS, "jetson_cuda");
    const char *bound = wf_either(wf_json_text(rules, gpu->name), wf_json_text(rules, "other"));
    return wf_specifier_allows(wf_specifier_parse(s, bound), cuda);
}

static bool runs_on(wf_scope *s, const wf_torch_build *build, const wf_target *gpu)
{
    const wf_stack *stack = &build->torch.stack;
    if (stack->kind == WF_STACK_UNKNOWN || stack->kind == WF_STACK_CPU)
        return true;
    if (stack->kind != (gpu->kind == WF_GFX ? WF_STACK_ROCM : WF_STACK_CUDA))
        return false;
    if (stack->kind != WF_STACK_CUDA || !stack->version)
        return true;
    /* A GPU that is newer than this CUDA runs the code for the first of its family. */
    wf_target first = wf_target_cuda(s, WF_CUBIN, gpu->sm / 10 * 10, 0);
    if (!wf_nvcc_spelling(stack->version, gpu) && !(wf_nvcc_spelling(stack->version, &first) &&
                                                    wf_target_runs_on(&first, gpu, stack->version)))
        return false;
    return build->is_custom ||
           (gpu->sm >= oldest_gpu(s, &build->torch) &&
            (!wf_target_is_tegra(gpu) || serves_jetson(s, stack->version, gpu)));
}

/* A GPU of another make does not count, so long as torch has one of its own to use. */
static wf_targets gpus_for(wf_scope *s, const wf_torch_build *build, const wf_host *host)
{
    return wf_host_targets(s, &(wf_host){.torch = build->torch, .gpus = host->gpus});
}

static const char *lacks_code(wf_scope *s, const wf_stack *stack, const wf_target *gpu)
{
    return wf_format(s, "is for %s, and has no code for %s", wf_stack_text(s, stack), gpu->name);
}

void wf_judge_torch_build(wf_scope *s, wf_verdict *verdict, const wf_torch_build *build,
                          const wf_host *host)
{
    wf_judge_stack(s, verdict, &build->torch.stack, &(wf_host){.driver = host->driver});
    WF_EACH (gpu, gpus_for(s, build, host))
        if (!runs_on(s, build, gpu))
            wf_verdict_refuse(s, verdict, WF_CODE_GPU, lacks_code(s, &build->torch.stack, gpu));
}

const char *wf_torch_objection(wf_scope *s, const wf_torch_build *build, const wf_host *host)
{
    const wf_stack *stack = &build->torch.stack;
    wf_verdict verdict = {0};
    wf_judge_torch_build(s, &verdict, build, host);
    if (!wf_fits(&verdict))
        return verdict.problems.items->message;
    /* These builds would run, but no extension could be compiled for the GPU beside them. */
    WF_EACH (gpu, gpus_for(s, build, host))
        if (stack->kind == WF_STACK_CPU || (stack->kind == WF_STACK_CUDA && stack->version &&
                                            !wf_nvcc_spelling(stack->version, gpu)))
            return lacks_code(s, stack, gpu);
    return NULL;
}
