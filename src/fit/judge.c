#include "fit/judge.h"

#include "fit/tags.h"

static void judge_python(wf_scope *s, wf_verdict *verdict, const wf_needs *needs,
                         const wf_host *host)
{
    if (needs->tags)
        wf_judge_tags(s, verdict, needs->tags, host);
    const wf_version *python = host->python.version;
    if (python && !wf_specifier_allows(needs->python, python))
        wf_refuse(s, verdict, WF_CODE_PYTHON, "needs Python %s, this one is %s",
                  needs->python->text, python->text);
}

static void judge_glibc(wf_scope *s, wf_verdict *verdict, const wf_needs *needs,
                        const wf_host *host)
{
    if (wf_equal(host->os, "windows"))
        return;
    if (!needs->glibc)
        wf_verdict_skip(s, verdict, WF_CODE_GLIBC, "the glibc it needs is unknown");
    else if (wf_equal(host->libc, "musl"))
        wf_refuse(s, verdict, WF_CODE_GLIBC, "needs glibc %s, this machine has musl",
                  needs->glibc->text);
    else if (!host->libc_version)
        wf_verdict_skip(s, verdict, WF_CODE_GLIBC, "the host's glibc is unknown");
    else if (wf_version_compare(needs->glibc, host->libc_version) > 0)
        wf_refuse(s, verdict, WF_CODE_GLIBC, "needs glibc %s, this machine has %s",
                  needs->glibc->text, host->libc_version->text);
}

bool wf_torch_is_snapshot(const wf_version *torch)
{
    static const char *const channels[] = {"cu1*", "rocm*", "cpu*", "xpu*", NULL};
    return wf_version_is_prerelease(torch) ||
           (torch->local && (!wf_matches_any(torch->local, channels) ||
                             strstr(torch->local, "git") || strstr(torch->local, "nv")));
}

const wf_specifier *wf_torch_series(wf_scope *s, const wf_version *torch)
{
    if (wf_torch_is_snapshot(torch))
        return wf_specifier_parse(s, wf_format(s, "==%s", torch->text));
    return wf_specifier_parse(s, wf_format(s, "==%s.*", wf_version_minor_text(s, torch)));
}

static void judge_torch_version(wf_scope *s, wf_verdict *verdict, const wf_specifier *needed,
                                const wf_version *torch)
{
    const wf_clause *pin = needed ? wf_specifier_pin(needed) : NULL;
    if (!needed || !torch) {
        wf_verdict_skip(s, verdict, WF_CODE_TORCH,
                        needed ? "the host's torch is unknown" : "the torch it is for is unknown");
    } else if (!wf_specifier_allows(needed, torch)) {
        wf_refuse(s, verdict, WF_CODE_TORCH, "needs torch%s, this environment has %s", needed->text,
                  torch->text);
    } else if (wf_torch_is_snapshot(torch) && pin && pin->version &&
               !wf_torch_is_snapshot(pin->version)) {
        wf_refuse(s, verdict, WF_CODE_TORCH,
                  "needs the release torch%s, this environment has the snapshot %s", needed->text,
                  torch->text);
    }
}

static void judge_ngc(wf_scope *s, wf_verdict *verdict, const wf_version *needed,
                      const wf_torch *torch)
{
    if (torch->version && !(torch->ngc && wf_version_shares(needed, torch->ngc, 2)))
        wf_refuse(s, verdict, WF_CODE_TORCH, "needs the torch of NGC %s, this environment has %s",
                  wf_ngc_text(s, needed),
                  torch->ngc ? wf_format(s, "that of %s", wf_ngc_text(s, torch->ngc))
                             : torch->version->text);
}

static void judge_tegra(wf_scope *s, wf_verdict *verdict, wf_maybe needed, const wf_target *gpu)
{
    static const char *const names[] = {[WF_NO] = "an Arm server", [WF_YES] = "a Jetson"};
    wf_maybe present = wf_maybe_of(wf_target_is_tegra(gpu));
    if (needed != WF_UNKNOWN && needed != present)
        wf_refuse(s, verdict, WF_CODE_PLATFORM, "is for the CUDA of %s, and %s is in %s",
                  names[needed], gpu->name, names[present]);
}

static void judge_torch_abi(wf_scope *s, wf_verdict *verdict, wf_maybe needed, wf_maybe present)
{
    static const char *const names[] = {[WF_NO] = "the old C++ ABI", [WF_YES] = "the C++11 ABI"};
    if (needed == WF_UNKNOWN)
        wf_verdict_skip(s, verdict, WF_CODE_TORCH_ABI, "the C++ ABI it uses is unknown");
    else if (present == WF_UNKNOWN)
        wf_verdict_skip(s, verdict, WF_CODE_TORCH_ABI, "the C++ ABI of torch is unknown");
    else if (needed != present)
        wf_refuse(s, verdict, WF_CODE_TORCH_ABI, "uses %s, this torch uses %s", names[needed],
                  names[present]);
}

void wf_judge_stack(wf_scope *s, wf_verdict *verdict, const wf_stack *needed, const wf_host *host)
{
    const wf_stack *torch = &host->torch.stack;
    if (needed->kind == WF_STACK_CPU)
        return;
    bool versions_known = needed->version && torch->version;
    if (needed->kind != WF_STACK_UNKNOWN && torch->kind != WF_STACK_UNKNOWN &&
        (needed->kind != torch->kind ||
         (versions_known && !wf_version_shares(needed->version, torch->version, 1)))) {
        wf_refuse(s, verdict, WF_CODE_CUDA, "is for %s, this torch is for %s",
                  wf_stack_text(s, needed), wf_stack_text(s, torch));
        return;
    }
    if (!versions_known)
        wf_verdict_skip(s, verdict, WF_CODE_CUDA,
                        needed->version ? "torch's CUDA version is unknown"
                                        : "the CUDA version it is for is unknown");

    const wf_version *cuda = needed->version ? needed->version : torch->version;
    const wf_version *driver = host->driver.cuda;
    if (needed->kind != WF_STACK_CUDA || !cuda)
        return;
    if (!driver)
        wf_verdict_skip(s, verdict, WF_CODE_DRIVER, "there is no driver to ask; see --driver-cuda");
    else if (wf_version_part(cuda, 0) > wf_version_part(driver, 0))
        wf_refuse(s, verdict, WF_CODE_DRIVER,
                  "needs a driver for CUDA %s, this one supports up to CUDA %s", cuda->text,
                  driver->text);
}

/* Whether these units can run on the GPU. If only the driver stands in the way, notes its need. */
static bool serves(const wf_gpu_code *code, const wf_target *gpu, const wf_host *host,
                   const wf_target **held_back)
{
    const wf_version *driver = host->driver.cuda;
    WF_EACH (target, code->targets) {
        if (!wf_target_runs_on(target, gpu, host->torch.stack.version))
            continue;
        if (!driver || !target->driver || wf_version_compare(target->driver, driver) <= 0)
            return true;
        if (!*held_back || wf_version_compare(target->driver, (*held_back)->driver) < 0)
            *held_back = target;
    }
    return false;
}

static void judge_gpu(wf_scope *s, wf_verdict *verdict, const wf_needs *needs, const wf_host *host,
                      const wf_target *gpu)
{
    size_t units = 0, served = 0;
    const wf_target *held_back = NULL;
    WF_EACH (code, needs->gpu_code) {
        units += code->units;
        served += serves(code, gpu, host, &held_back) ? code->units : 0;
    }
    if (served == units)
        return;
    wf_targets targets = wf_needs_targets(s, needs);
    if (served > 0)
        wf_doubt(s, verdict, WF_CODE_GPU, "only %zu of its %zu GPU code units can run on %s",
                 served, units, gpu->name);
    else if (held_back)
        wf_refuse(s, verdict, WF_CODE_DRIVER,
                  "its %s code needs a driver for CUDA %s, this one supports up to CUDA %s",
                  held_back->name, held_back->driver->text, host->driver.cuda->text);
    else
        wf_refuse(s, verdict, WF_CODE_GPU, "has no code for %s, only for %s", gpu->name,
                  wf_targets_text(s, &targets));
}

/* With no GPU, torch may be for CUDA only because that is PyPI's default. */
static void judge_cpu_build(wf_scope *s, wf_verdict *verdict, const wf_stack *torch,
                            const wf_targets *gpus)
{
    if (torch->kind != WF_STACK_CUDA && torch->kind != WF_STACK_ROCM)
        return;
    if (gpus->count)
        wf_refuse(s, verdict, WF_CODE_GPU, "is for the CPU only, and the GPU is %s",
                  wf_targets_text(s, gpus));
    else
        wf_doubt(s, verdict, WF_CODE_GPU, "is for the CPU only, although torch is for %s",
                 wf_stack_text(s, torch));
}

static void judge_gpus(wf_scope *s, wf_verdict *verdict, const wf_needs *needs, const wf_host *host,
                       const wf_targets *gpus)
{
    if (needs->stack.kind == WF_STACK_CPU)
        judge_cpu_build(s, verdict, &host->torch.stack, gpus);
    else if (!needs->gpu_code_known)
        wf_verdict_skip(s, verdict, WF_CODE_GPU, "the GPUs it has code for are unknown");
    else if (needs->gpu_code.count && !gpus->count)
        wf_verdict_skip(s, verdict, WF_CODE_GPU, "no GPU is visible or named; see --gpu");
    WF_EACH (gpu, *gpus) {
        judge_tegra(s, verdict, needs->tegra, gpu);
        judge_gpu(s, verdict, needs, host, gpu);
    }
}

void wf_judge(wf_scope *s, wf_verdict *verdict, const wf_needs *needs, const wf_host *host,
              const wf_targets *gpus)
{
    judge_python(s, verdict, needs, host);
    bool is_pure = needs->tags && wf_tags_are_pure(needs->tags) && !needs->arch;
    /* What a publisher says of its compiled wheels does not bind its pure ones. */
    if (needs->ngc)
        judge_ngc(s, verdict, needs->ngc, &host->torch);
    else if (needs->torch || !is_pure)
        judge_torch_version(s, verdict, needs->torch, host->torch.version);
    if (is_pure)
        return;
    judge_torch_abi(s, verdict, needs->cxx11_abi, host->torch.cxx11_abi);
    wf_judge_stack(s, verdict, &needs->stack, host);
    judge_glibc(s, verdict, needs, host);
    judge_gpus(s, verdict, needs, host, gpus);
}
