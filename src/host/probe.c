#include "host/probe.h"

#include "base/embedded.h"
#include "base/file.h"
#include "host/profile.h"

#include <inttypes.h>

static const char *first_line(wf_scope *s, const char *root, const char *path)
{
    const char *text = wf_file_peek(s, wf_format(s, "%s%s", root, path));
    return text && *text ? wf_trim(s, wf_copy_until(s, text, "\n")) : NULL;
}

static void describe_machine(wf_scope *s, wf_host *host, const char *root)
{
    const char *name =
        wf_after(wf_file_peek(s, wf_format(s, "%s/etc/os-release", root)), "PRETTY_NAME=");
    if (name)
        host->distribution = wf_replace(s, wf_copy_until(s, name, "\n"), "\"", "");
    host->kernel = first_line(s, root, "/proc/sys/kernel/osrelease");
    host->is_wsl = host->kernel && strstr(wf_lower(s, host->kernel), "microsoft");
    host->model = first_line(s, root, "/proc/device-tree/model");
    /* DGX Spark's GPU is integrated and GH200's CPU is NVIDIA's, but neither is a Jetson. */
    host->is_jetson =
        first_line(s, root, "/etc/nv_tegra_release") || wf_after(host->model, "Jetson");
    if (!host->model)
        host->model = first_line(s, root, "/sys/class/dmi/id/product_name");
}

/* Fills in the operating system, CPU, C library, cores and memory. */
static void read_system(wf_scope *s, wf_host *host, const char *root)
{
    wf_machine machine = wf_os_machine();
    host->os = machine.system;
    host->arch = *machine.arch ? wf_copy(s, machine.arch) : NULL;
    if (wf_is_windows(host)) {
        host->distribution = "Windows";
        host->kernel = wf_copy(s, machine.kernel);
        host->cpus = wf_os_cpu_count();
        host->memory = wf_os_unused_memory();
        return;
    }
    describe_machine(s, host, root);

    if (*machine.libc) {
        host->libc = "glibc";
        host->libc_version = wf_version_parse_start(s, wf_after(machine.libc, "glibc "));
    }
    wf_resources resources = wf_resources_read(s, root);
    host->cpus = resources.cpus;
    host->memory = resources.memory;
}

int wf_driver_start(wf_scope *s, wf_process **child, const wf_driver_query *query)
{
    const char *argv[] = {query->helper, WF_DRIVER_COMMAND, query->test ? "test" : NULL, NULL};
    wf_command command = {argv, .output = WF_OUTPUT_SEPARATE, .timeout = query->timeout};
    return wf_process_start(s, child, &command);
}

int wf_driver_finish(wf_scope *s, wf_host *host, wf_process *child, const wf_driver_query *query)
{
    WF_TRY(wf_process_wait(child));
    /* A whole answer stands even if the driver then hung or crashed on its way out. */
    const char *line = wf_last_lines(s, wf_buffer_text(&child->output), 1);
    const cJSON *answer;
    if (wf_json_parse_document(s, &answer, wf_bytes_of(line)) == WHEELFIT_OK)
        return wf_profile_read_gpus(s, host, answer);

    host->driver = (wf_driver){WF_NO, .status = child->timed_out ? "timeout" : "crashed"};
    if (child->timed_out)
        host->driver.message =
            wf_format(s, "the driver did not answer within %g s", query->timeout);
    else
        host->driver.message =
            wf_format(s, "the driver ended the probe with status %d", child->status);
    return WHEELFIT_OK;
}

static int probe_machine(wf_scope *s, wf_host *host, const wf_probe_settings *settings)
{
    /* Stated GPUs are often another machine's, and then this one's driver says nothing. */
    bool ask_driver = settings->driver.test || (!settings->gpu && !settings->host);
    wf_process *driver = NULL;
    wf_python_probe python;
    if (ask_driver)
        WF_TRY(wf_driver_start(s, &driver, &settings->driver));
    int status = wf_python_start(s, &python, &settings->python);
    /* A command that can do without a Python, such as `run`, does not choose where to install. */
    if (status == WHEELFIT_OK && python.guessed && !settings->python_is_optional)
        wf_note(s, "Using %s; pass --python for another environment", python.guessed);
    const char *root = wf_either(settings->sysroot, "");
    read_system(s, host, root);
    if (status == WHEELFIT_OK)
        status = wf_python_finish(s, host, &python, &settings->python);
    if (status == WHEELFIT_USAGE && settings->python_is_optional && !settings->python.chosen)
        host->python = (wf_python){0};
    else
        WF_TRY(status);
    if (settings->find_toolkits)
        WF_TRY(wf_toolkits_find(s, host, settings->toolkit));
    if (driver)
        WF_TRY(wf_driver_finish(s, host, driver, &settings->driver));
    if (driver && !settings->driver.test && !wf_is_windows(host))
        wf_rocm_gpus_read(s, host, root);
    host->gpu_source = host->gpus.count ? WF_VISIBLE_GPUS : NULL;
    return WHEELFIT_OK;
}

static int apply_profile(wf_scope *s, wf_host *host, const wf_probe_settings *settings)
{
    wf_host saved;
    WF_TRY(wf_profile_load(s, &saved, settings->host));
    if (settings->profile_is_whole)
        *host = saved;
    host->gpus = saved.gpus;
    host->driver = saved.driver;
    if (saved.libc) {
        host->libc = saved.libc;
        host->libc_version = saved.libc_version;
    }
    host->gpu_source = host->gpus.count ? "--host" : NULL;
    return WHEELFIT_OK;
}

/* A name such as "Blackwell" grows from release to release, so the installed torch is asked. */
static const char *expand_architecture(wf_scope *s, const wf_torch *torch, const char *word)
{
    WF_JSON_EACH (name, wf_embedded_json(s, "index/torch.json", "architectures")) {
        if (!wf_equal_any_case(name->string, word))
            continue;
        const char *code =
            torch->folder ? wf_file_peek_in(s, torch->folder, "utils/cpp_extension.py") : NULL;
        const char *own = wf_after(code, wf_format(s, "('%s', '", name->string));
        return own ? wf_copy_until(s, own, "'") : name->valuestring;
    }
    return word;
}

static int parse_gpus(wf_scope *s, wf_targets *targets, const wf_host *host, const char *list)
{
    wf_strings words = wf_split(s, list, ",;" WF_SPACES);
    return wf_gpus_parse(s, targets,
                         WF_JOIN(s, word, words, expand_architecture(s, &host->torch, *word), ";"));
}

static int set_stated_gpus(wf_scope *s, wf_host *host, const char *list, const char *source)
{
    wf_targets targets = {0};
    WF_TRY(wf_about(s, source, parse_gpus(s, &targets, host, list)));
    host->gpus.count = 0;
    WF_EACH (target, targets)
        WF_PUSH(s, &host->gpus, (wf_gpu){.target = *target});
    host->gpu_source = source;
    return WHEELFIT_OK;
}

/* No GPU has these numbers, and CUDA's releases do. One that comes to have one can be sm_130. */
static int refuse_cuda_version(wf_scope *s, const char *list)
{
    static const char *const releases[] = {"11.[1-8]", "12.[2-9]", "13.[0-9]", NULL};
    WF_EACH (word, wf_split(s, list, ",;" WF_SPACES))
        if (wf_matches_any(*word, releases)) {
            wf_set_error(s, "--gpu: %s is a version of CUDA, and no known GPU has that number",
                         *word);
            return wf_hint(s, WHEELFIT_USAGE,
                           "give the GPU's compute capability, which this prints: nvidia-smi "
                           "--query-gpu=compute_cap --format=csv");
        }
    return WHEELFIT_OK;
}

static void take_gpus_from_variable(wf_scope *s, wf_host *host)
{
    const char *name =
        host->torch.stack.kind == WF_STACK_ROCM ? "PYTORCH_ROCM_ARCH" : "TORCH_CUDA_ARCH_LIST";
    const char *list = wf_getenv(name);
    wf_targets listed = {0};
    if (!list || wf_equal(list, "native"))
        return;
    if (!host->gpus.count) {
        if (set_stated_gpus(s, host, list, name) != WHEELFIT_OK)
            wf_warn(s, "ignoring %s", wf_error_message(s));
        return;
    }
    /* Container images list every GPU there is, so the variable only refines the ones found. */
    parse_gpus(s, &listed, host, list);
    WF_EACH (gpu, host->gpus)
        WF_EACH (target, listed)
            if (wf_equal(target->name, gpu->target.name))
                gpu->target.asked |= target->asked;
}

int wf_host_probe(wf_scope *s, wf_host *host, const wf_probe_settings *settings)
{
    *host = (wf_host){0};
    WF_TRY(refuse_cuda_version(s, settings->gpu));
    bool from_profile_alone = settings->host && settings->profile_is_whole;
    if (!from_profile_alone)
        WF_TRY(probe_machine(s, host, settings));
    if (settings->host)
        WF_TRY(apply_profile(s, host, settings));
    if (settings->gpu)
        WF_TRY(set_stated_gpus(s, host, settings->gpu, "--gpu"));
    else if (!from_profile_alone)
        take_gpus_from_variable(s, host);

    if (settings->driver_cuda) {
        host->driver =
            (wf_driver){.usable = WF_YES, .cuda = wf_version_parse(s, settings->driver_cuda)};
        if (!host->driver.cuda || wf_version_part(host->driver.cuda, 0) >= 100)
            return wf_fail(s, WHEELFIT_USAGE,
                           "--driver-cuda takes the CUDA version that the driver supports, such as "
                           "12.8, not `%s`",
                           settings->driver_cuda);
    }
    return WHEELFIT_OK;
}

static uint64_t property(wf_scope *s, const char *path, const char *name)
{
    const char *text = wf_file_peek(s, path);
    return text ? wf_number_after(wf_format(s, "\n%s", text), wf_format(s, "\n%s ", name)) : 0;
}

/* The kernel lists every GPU, so the runtime's variables are applied here. A UUID hides none. */
static wf_gpus visible(wf_scope *s, wf_gpus all, const char *variable)
{
    const char *list = getenv(variable);
    if (!list || strstr(list, "GPU-"))
        return all;
    wf_gpus chosen = {0};
    for (uint64_t index; wf_skip_number(&list, &index) && index < all.count; wf_skip(&list, ","))
        WF_PUSH(s, &chosen, all.items[index]);
    return chosen;
}

/* Returns the processor that ROCm loads code for, which a variable can override for a node. */
static const char *processor_of(wf_scope *s, unsigned node, uint64_t version)
{
    const char *variable = wf_format(s, "HSA_OVERRIDE_GFX_VERSION_%u", node);
    if (!wf_getenv(variable))
        variable = "HSA_OVERRIDE_GFX_VERSION";
    const char *value = wf_getenv(variable), *at = value;
    uint64_t major, minor, stepping;
    if (!at || !wf_skip_number(&at, &major) || !wf_skip(&at, ".") || !wf_skip_number(&at, &minor) ||
        !wf_skip(&at, ".") || !wf_skip_number(&at, &stepping) || *at) {
        if (value)
            wf_warn(s, "ignoring %s: `%s` is not a version such as 10.3.0", variable, value);
        major = version / 10000, minor = version / 100 % 100, stepping = version % 100;
    }
    return wf_format(s, "gfx%" PRIu64 "%" PRIx64 "%" PRIx64, major, minor, stepping);
}

void wf_rocm_gpus_read(wf_scope *s, wf_host *host, const char *root)
{
    wf_gpus gpus = {0};
    const char *node;
    for (unsigned i = 0;
         wf_is_folder(node = wf_format(s, "%s/sys/class/kfd/kfd/topology/nodes/%u", root, i));
         i++) {
        /* The version is 0 for a CPU, and for a GPU that this container was not given. */
        uint64_t version = property(s, wf_format(s, "%s/properties", node), "gfx_target_version");
        wf_gpu gpu = {.name = "AMD GPU",
                      .memory = property(s, wf_format(s, "%s/mem_banks/0/properties", node),
                                         "size_in_bytes")};
        if (version && wf_target_parse(s, &gpu.target, processor_of(s, i, version)))
            WF_PUSH(s, &gpus, gpu);
    }
    gpus = visible(s, gpus, "ROCR_VISIBLE_DEVICES");
    if (getenv("HIP_VISIBLE_DEVICES"))
        gpus = visible(s, gpus, "HIP_VISIBLE_DEVICES");
    else if (host->torch.stack.kind == WF_STACK_ROCM)
        gpus = visible(s, gpus, "CUDA_VISIBLE_DEVICES");
    WF_EXTEND(s, &host->gpus, gpus);
}

static const struct {
    wf_stack_kind kind;
    const char *version_follows;
    const char *variables[3], *places[6];
} vendors[] = {
    {WF_STACK_CUDA,
     "release ",
     {"CUDA_HOME", "CUDA_PATH"},
     {"/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda*", "/opt/nvidia/hpc_sdk/*/*/cuda/*"}},
    {WF_STACK_ROCM, "HIP version: ", {"ROCM_HOME", "ROCM_PATH"}, {"/opt/rocm", "/opt/rocm-*"}},
};

struct search {
    wf_host *host;
    wf_strings seen;
};

const char *wf_toolkit_compiler(wf_scope *s, const wf_toolkit *toolkit)
{
    return wf_format(s, "%s/bin/%s", toolkit->path, wf_stack_compiler(toolkit->stack.kind));
}

/* Distributions put a wrapper script on PATH. nvcc itself knows where it lives. */
static const char *behind_wrapper(wf_scope *s, const char *nvcc)
{
    if (wf_is_file(wf_format(s, "%s.profile", nvcc)))
        return nvcc;
    wf_process *process;
    const char *const argv[] = {nvcc, "--dryrun", "-E", "-x", "cu", wf_os_null_device(), NULL};
    if (wf_process_run(s, &process, &(wf_command){.argv = argv, .timeout = 30}) != WHEELFIT_OK)
        return nvcc;
    const char *here = wf_after(wf_buffer_text(&process->output), "#$ _HERE_=");
    const char *real =
        here ? wf_path_real(s, wf_path_join(s, wf_copy_until(s, here, "\n"), "nvcc")) : NULL;
    return wf_either(real, nvcc);
}

static void consider(wf_scope *s, struct search *search, size_t vendor, const char *folder)
{
    wf_stack_kind kind = vendors[vendor].kind;
    const char *compiler = wf_path_real(s, wf_path_join(s, folder, wf_stack_compiler(kind)));
    if (compiler && kind == WF_STACK_CUDA && !wf_strings_have(&search->seen, compiler))
        compiler = behind_wrapper(s, compiler);
    if (!compiler || wf_strings_have(&search->seen, compiler))
        return;
    WF_PUSH(s, &search->seen, compiler);

    wf_toolkit toolkit = {{kind, NULL}, wf_path_parent(s, wf_path_parent(s, compiler))};
    const char *said =
        wf_process_ask(s, (const char *[]){wf_toolkit_compiler(s, &toolkit), "--version", NULL});
    const wf_version *version =
        wf_version_parse_start(s, wf_after(said, vendors[vendor].version_follows));
    if (version) {
        toolkit.stack.version = wf_version_parse(s, wf_version_minor_text(s, version));
        WF_PUSH(s, &search->host->toolkits, toolkit);
    }
}

static void consider_root(wf_scope *s, struct search *search, size_t vendor, const char *root)
{
    if (root)
        consider(s, search, vendor, wf_path_join(s, root, "bin"));
}

static void search_everywhere(wf_scope *s, struct search *search, size_t vendor)
{
    for (const char *const *variable = vendors[vendor].variables; *variable; variable++)
        consider_root(s, search, vendor, wf_getenv(*variable));
    WF_EACH (folder, wf_split(s, getenv("PATH"), WF_SEARCH_SEPARATOR))
        consider(s, search, vendor, *folder);

    const wf_python *python = &search->host->python;
    consider_root(s, search, vendor, python->prefix);
    wf_strings patterns = {0};
    wf_strings_extend(s, &patterns, vendors[vendor].places);
    if (python->scheme.platlib)
        WF_PUSH(s, &patterns, wf_path_join(s, python->scheme.platlib, "nvidia/cu[0-9]*"));
    WF_EACH (pattern, patterns)
        WF_EACH (root, wf_glob(s, *pattern))
            consider_root(s, search, vendor, *root);
}

int wf_toolkits_find(wf_scope *s, wf_host *host, const char *chosen)
{
    struct search search = {.host = host};
    host->toolkits.count = 0;
    /* Nothing is compiled there, so no toolkit is of any use. */
    if (wf_is_windows(host))
        return WHEELFIT_OK;
    for (size_t vendor = 0; vendor < WF_COUNT(vendors); vendor++) {
        if (!chosen) {
            search_everywhere(s, &search, vendor);
            continue;
        }
        consider_root(s, &search, vendor, chosen);
        consider(s, &search, vendor, wf_is_file(chosen) ? wf_path_parent(s, chosen) : chosen);
    }
    if (chosen && !host->toolkits.count)
        return wf_fail(s, WHEELFIT_USAGE, "--toolkit %s holds no working bin/nvcc or bin/hipcc",
                       chosen);
    return wf_check_cancel(s);
}
