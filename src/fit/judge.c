#include "fit/judge.h"

#include <inttypes.h>

void wf_judge_python(wf_scope *s, wf_verdict *verdict, const wf_specifier *needed,
                     const wf_host *host)
{
    const wf_version *python = host->python.version;
    if (python && !wf_specifier_allows(needed, python))
        wf_refuse(s, verdict, WF_CODE_PYTHON, "needs Python %s, this one is %s", needed->text,
                  python->text);
}

static void judge_glibc(wf_scope *s, wf_verdict *verdict, const wf_needs *needs,
                        const wf_host *host)
{
    if (wf_is_windows(host))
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
    return wf_version_is_prerelease(torch) ||
           (torch->local && (!WF_MATCHES(torch->local, "cu1*", "rocm*", "cpu*", "xpu*") ||
                             WF_CONTAINS(torch->local, "git", "nv")));
}

const wf_specifier *wf_torch_series(wf_scope *s, const wf_version *torch)
{
    if (wf_torch_is_snapshot(torch))
        return wf_specifier_parse(s, wf_format(s, "==%s", torch->text));
    return wf_specifier_parse(s, wf_format(s, "==%s.*", wf_version_minor_text(s, torch)));
}

static void judge_torch_version(wf_scope *s, wf_verdict *verdict, const wf_specifier *needed,
                                const wf_host *host)
{
    const wf_version *torch = host->torch.version;
    const wf_clause *pin = wf_specifier_pin(needed);
    if (!needed || !torch) {
        wf_verdict_skip(s, verdict, WF_CODE_TORCH,
                        needed ? "the host's torch is unknown" : "the torch it is for is unknown");
    } else if (!wf_specifier_allows(needed, torch)) {
        wf_refuse(s, verdict, WF_CODE_TORCH, "needs torch%s, %s %s", needed->text,
                  host->torch.is_planned ? "the new one is" : "this environment has", torch->text);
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
    if (needs->tags)
        wf_judge_tags(s, verdict, needs->tags, host);
    wf_judge_python(s, verdict, needs->python, host);
    bool is_pure = needs->tags && wf_tags_are_pure(needs->tags) && !needs->arch;
    /* What a publisher says of its compiled wheels does not bind its pure ones. */
    if (needs->ngc)
        judge_ngc(s, verdict, needs->ngc, &host->torch);
    else if (needs->torch || !is_pure)
        judge_torch_version(s, verdict, needs->torch, host);
    if (is_pure)
        return;
    /* The two ABIs are libstdc++'s, which Windows does not use. */
    if (!wf_is_windows(host))
        judge_torch_abi(s, verdict, needs->cxx11_abi, host->torch.cxx11_abi);
    wf_judge_stack(s, verdict, &needs->stack, host);
    judge_glibc(s, verdict, needs, host);
    judge_gpus(s, verdict, needs, host, gpus);
}

struct platform {
    const char *os, *arch, *libc;
    const wf_version *libc_version;
};

static struct platform parse_platform(wf_scope *s, const char *tag)
{
    static const struct {
        const char *prefix;
        uint64_t glibc_minor;
    } legacy[] = {{"manylinux1_", 5}, {"manylinux2010_", 12}, {"manylinux2014_", 17}};

    for (size_t i = 0; i < WF_COUNT(legacy); i++)
        if (wf_skip(&tag, legacy[i].prefix))
            return (struct platform){"linux", tag, "glibc",
                                     wf_version_of(s, 2, legacy[i].glibc_minor)};
    if (wf_skip(&tag, "linux_"))
        return (struct platform){.os = "linux", .arch = tag};
    if (wf_skip(&tag, "win_"))
        return (struct platform){.os = "windows", .arch = wf_equal(tag, "amd64") ? "x86_64" : tag};

    const char *libc = wf_skip(&tag, "manylinux_") ? "glibc" : NULL;
    if (!libc && wf_skip(&tag, "musllinux_"))
        libc = "musl";
    uint64_t major, minor;
    if (libc && wf_skip_number(&tag, &major) && wf_skip(&tag, "_") &&
        wf_skip_number(&tag, &minor) && wf_skip(&tag, "_"))
        return (struct platform){"linux", tag, libc, wf_version_of(s, major, minor)};
    return (struct platform){.os = "other", .arch = tag};
}

/* A value that is unknown agrees with any other. */
static bool agree(const char *wanted, const char *present)
{
    return !wanted || !present || wf_equal(wanted, present);
}

static bool platform_suits(wf_scope *s, const char *tag, const wf_host *host)
{
    struct platform platform = parse_platform(s, tag);
    /* glibc's version is judged with the rest of what is known about it. */
    bool musl_too_old = wf_equal(platform.libc, "musl") && host->libc_version &&
                        wf_version_compare(platform.libc_version, host->libc_version) > 0;
    return wf_equal(tag, "any") ||
           (agree(platform.os, host->os) && agree(platform.arch, host->arch) &&
            agree(platform.libc, host->libc) && !musl_too_old);
}

static bool python_suits(const char *python, const char *abi, const wf_python *host)
{
    uint64_t minor = wf_version_part(host->version, 1), wanted = 0;
    bool generic = wf_skip(&python, "py3");
    if (!generic && !wf_skip(&python, wf_starts_with(host->abi, "pypy") ? "pp3" : "cp3"))
        return false;
    bool has_minor = wf_skip_number(&python, &wanted);
    if (*python || (!has_minor && !generic) || wanted > minor)
        return false;
    if (wf_equal(abi, "none"))
        return generic || wanted == minor;

    bool free_threaded = wf_starts_with(host->abi, "cp") && strchr(host->abi, 't');
    if (wf_starts_with(host->abi, "cp") && wf_equal(abi, free_threaded ? "abi3t" : "abi3"))
        return !generic;
    return !generic && wanted == minor && wf_equal(abi, host->abi);
}

static void judge_python_tags(wf_scope *s, wf_verdict *verdict, const wf_tags *tags,
                              const wf_python *host)
{
    if (!host->version || !host->abi) {
        wf_verdict_skip(s, verdict, WF_CODE_PYTHON, "the host's Python is unknown");
        return;
    }
    WF_EACH (python, tags->pythons)
        WF_EACH (abi, tags->abis)
            if (python_suits(*python, *abi, host))
                return;
    wf_refuse(s, verdict, WF_CODE_PYTHON, "is for Python %s-%s, this one is %s",
              wf_join(s, &tags->pythons, "."), wf_join(s, &tags->abis, "."), host->abi);
}

void wf_judge_tags(wf_scope *s, wf_verdict *verdict, const wf_tags *tags, const wf_host *host)
{
    if (!WF_ANY(platform, tags->platforms, platform_suits(s, *platform, host)))
        wf_refuse(s, verdict, WF_CODE_PLATFORM, "is for %s, this machine is %s %s%s",
                  wf_join(s, &tags->platforms, " or "), wf_either(host->os, ""),
                  wf_either(host->arch, ""), wf_equal(host->libc, "musl") ? " with musl" : "");
    else if (!host->os || !host->arch)
        wf_verdict_skip(s, verdict, WF_CODE_PLATFORM, "the host's system or CPU is unknown");
    judge_python_tags(s, verdict, tags, &host->python);
}

bool wf_tags_are_pure(const wf_tags *tags)
{
    return wf_strings_have(&tags->platforms, "any");
}

const wf_version *wf_tags_glibc(wf_scope *s, const wf_tags *tags)
{
    const wf_version *least = NULL;
    WF_EACH (tag, tags->platforms) {
        struct platform platform = parse_platform(s, *tag);
        if (!wf_equal(platform.libc, "glibc"))
            return NULL;
        if (!least || wf_version_compare(platform.libc_version, least) < 0)
            least = platform.libc_version;
    }
    return least;
}

wf_strings wf_host_tags(wf_scope *s, const wf_host *host)
{
    wf_strings tags = {0};
    const wf_python *python = &host->python;
    if (!python->version || !python->abi || !WF_IS_AMONG(host->os, "linux", "windows") ||
        !host->arch)
        return tags;

    const char *platform = wf_format(s, "linux_%s", host->arch);
    if (wf_is_windows(host))
        platform = wf_format(s, "win_%s", wf_equal(host->arch, "x86_64") ? "amd64" : host->arch);
    else if (host->libc_version)
        platform = wf_format(s, "%slinux_%s_%s", wf_equal(host->libc, "musl") ? "musl" : "many",
                             wf_replace(s, wf_version_minor_text(s, host->libc_version), ".", "_"),
                             host->arch);
    uint64_t minor = wf_version_part(python->version, 1);
    const char *interpreter = wf_format(s, "cp3%" PRIu64, minor);
    WF_EACH (abi, WF_STRINGS(s, python->abi, "abi3", "none"))
        if (python_suits(interpreter, *abi, python))
            WF_PUSHF(s, &tags, "%s-%s-%s", interpreter, *abi, platform);
    WF_PUSHF(s, &tags, "py3%" PRIu64 "-none-any", minor);
    return tags;
}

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

/* Says why the toolkit does not suit, or returns NULL if it does. */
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
    if (others.count)
        wf_refuse(s, verdict, WF_CODE_TOOLKIT, "cannot be compiled: %s",
                  wf_join(s, &objections, "; "));
    else
        wf_findings_add(s, &verdict->problems, WF_CODE_TOOLKIT,
                        wf_format(s, "must be compiled with %s, and none was found", compiler));
    return verdict->allowed & 1u << WF_CODE_TOOLKIT ? others : suitable;
}
