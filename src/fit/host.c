#include "fit/host.h"

const char *wf_stack_text(wf_scope *s, const wf_stack *stack)
{
    static const char *const names[] = {"an unknown GPU stack", "the CPU only", "CUDA", "ROCm"};
    if (!stack->version)
        return names[stack->kind];
    return wf_format(s, "%s %s", names[stack->kind], stack->version->text);
}

const char *wf_stack_compiler(wf_stack_kind kind)
{
    return kind == WF_STACK_ROCM ? "hipcc" : "nvcc";
}

const char *wf_ngc_text(wf_scope *s, const wf_version *release)
{
    return wf_format(s, "%u.%02u", (unsigned)wf_version_part(release, 0),
                     (unsigned)wf_version_part(release, 1));
}

wf_targets wf_host_targets(wf_scope *s, const wf_host *host)
{
    wf_targets all = {0}, usable = {0};
    WF_EACH (gpu, host->gpus) {
        wf_targets_add(s, &all, gpu->target);
        if ((gpu->target.kind == WF_GFX) == (host->torch.stack.kind == WF_STACK_ROCM))
            wf_targets_add(s, &usable, gpu->target);
    }
    /* If torch can use none, they all stay, so that the verdict says what is wrong. */
    return usable.count ? usable : all;
}
