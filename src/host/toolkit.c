#include "host/toolkit.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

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
    const char *const argv[] = {nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null", NULL};
    if (wf_process_run(s, &process, &(wf_command){.argv = argv, .timeout = 30}) != WHEELFIT_OK)
        return nvcc;
    const char *here = wf_after(wf_buffer_text(&process->output), "#$ _HERE_=");
    const char *real =
        here ? wf_path_real(s, wf_path_join(s, wf_copy_until(s, here, "\n"), "nvcc")) : NULL;
    return real ? real : nvcc;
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
    wf_strings path = wf_split(s, getenv("PATH"), ":");
    WF_EACH (folder, path)
        consider(s, search, vendor, *folder);

    const wf_python *python = &search->host->python;
    consider_root(s, search, vendor, python->prefix);
    wf_strings patterns = {0};
    wf_strings_extend(s, &patterns, vendors[vendor].places);
    if (python->scheme.platlib)
        WF_PUSH(s, &patterns, wf_path_join(s, python->scheme.platlib, "nvidia/cu[0-9]*"));
    WF_EACH (pattern, patterns) {
        wf_strings roots = wf_glob(s, *pattern);
        WF_EACH (root, roots)
            consider_root(s, search, vendor, *root);
    }
}

int wf_toolkits_find(wf_scope *s, wf_host *host, const char *chosen)
{
    struct search search = {.host = host};
    host->toolkits.count = 0;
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
