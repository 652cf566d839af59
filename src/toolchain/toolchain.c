#include "toolchain/toolchain.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/process.h"
#include "host/toolkit.h"
#include "toolchain/cuda_libraries.h"
#include "toolchain/diagnosis.h"
#include "toolchain/gencode.h"
#include "toolchain/shim_config.h"
#include "toolchain/standard.h"

enum { PREFLIGHT_SECONDS = 300 };

typedef struct {
    const wf_host *host;
    const wf_targets *gpus;
    const wf_store *store;
} wanted;

static const char *identity_of(wf_scope *s, const wf_toolchain *toolchain)
{
    static const char *const parts[] = {"bin/nvcc",      "bin/ptxas",        "bin/cudafe++",
                                        "bin/fatbinary", "bin/nvcc.profile", "nvvm/bin/cicc",
                                        "bin/hipcc",     "llvm/bin/clang"};
    wf_strings fields = {0};
    WF_PUSH(s, &fields, toolchain->host.identity);
    const wf_toolkit *toolkit = toolchain->toolkit;
    if (toolkit) {
        const char *const argv[] = {wf_toolkit_compiler(s, toolkit), "--version", NULL};
        WF_ADD(s, &fields, toolkit->path, wf_process_ask(s, argv));
        for (size_t i = 0; i < WF_COUNT(parts); i++)
            WF_PUSH(s, &fields, wf_file_stamp(s, wf_path_join(s, toolkit->path, parts[i])));
    }
    return wf_key(s, &fields);
}

/* Nearly every extension includes these files, and so cannot do without what they include. */
static bool is_always_included(wf_scope *s, const wf_torch *torch, const char *header)
{
    static const char *const files[] = {"CUDAContext.h", "CUDAContextLight.h"};
    for (size_t i = 0; torch->folder && i < WF_COUNT(files); i++) {
        const char *path = wf_format(s, "%s/include/ATen/cuda/%s", torch->folder, files[i]);
        if (wf_after(wf_file_peek(s, path), wf_format(s, "<%s>", header)))
            return true;
    }
    return false;
}

/* Returns the lines that include the vital ones, for the preflight to find out if they are there.
 */
static const char *supply_headers(wf_scope *s, wf_toolchain *toolchain, const wf_torch *torch)
{
    wf_buffer lines = {0};
    wf_cuda_libraries libraries = wf_cuda_libraries_find(s, torch);
    WF_EACH (library, libraries) {
        if (is_always_included(s, torch, library->header))
            wf_append(s, &lines, wf_format(s, "#include <%s>\n", library->header));
        if (library->folder &&
            !wf_exists(wf_format(s, "%s/include/%s", toolchain->toolkit->path, library->header)))
            wf_strings_add_once(s, &toolchain->includes, library->folder);
    }
    return wf_buffer_text(&lines);
}

static wf_strings preflight_arguments(wf_scope *s, const char **prelude, wf_toolchain *toolchain,
                                      const wanted *want)
{
    const wf_toolkit *toolkit = toolchain->toolkit;
    wf_strings argv = {0};
    WF_ADD(s, &argv, wf_toolkit_compiler(s, toolkit), "-c", "probe.cu", "-o", "probe.o");
    unsigned standard = wf_standard_of_torch(s, &want->host->torch);
    if (standard)
        WF_PUSH(s, &argv, wf_format(s, "-std=c++%u", standard));
    if (toolkit->stack.kind == WF_STACK_ROCM) {
        *prelude = "#include <hip/hip_runtime.h>\n";
        return wf_narrow_hipcc(s, &argv, want->gpus).arguments;
    }
    *prelude = wf_format(s, "#include <cuda_fp16.h>\n#include <functional>\n%s",
                         supply_headers(s, toolchain, &want->host->torch));
    /* As torch passes it. */
    WF_ADD(s, &argv, "-ccbin", toolchain->host.cxx, wf_format(s, "-I%s/include", toolkit->path));
    WF_EACH (folder, toolchain->includes)
        WF_ADD(s, &argv, "-Xcompiler", wf_format(s, "-idirafter%s", *folder));
    return wf_narrow_nvcc(s, &argv, want->gpus, toolkit->stack.version).arguments;
}

static int preflight(wf_scope *s, wf_toolchain *toolchain, const wanted *want)
{
    WF_SCOPE(scratch, s);
    const char *prelude, *folder;
    wf_strings argv = preflight_arguments(s, &prelude, toolchain, want);
    const char *subject =
        wf_format(s, "%s %s %s", toolchain->identity, prelude, wf_join(s, &argv, " "));
    if (wf_store_recall(scratch, want->store, "preflights", subject))
        return WHEELFIT_OK;

    wf_process *process;
    WF_TRY(wf_store_workspace(scratch, &folder, want->store));
    WF_TRY(wf_file_write_text(s, wf_path_join(s, folder, "probe.cu"),
                              wf_format(s, "%s%s", prelude, wf_embedded_text("kernels/probe.cu"))));
    wf_command command = {.argv = argv.items, .folder = folder, .timeout = PREFLIGHT_SECONDS};
    WF_ADD(s, &command.environment, "LC_ALL=C", WF_NESTED_VARIABLE "=1");
    WF_TRY(wf_process_run(scratch, &process, &command));
    if (process->status != 0)
        return wf_fail(s, WHEELFIT_MISFIT, "%s do not work together: %s",
                       wf_toolchain_text(s, toolchain),
                       wf_first_error(s, wf_buffer_text(&process->output), 1));
    wf_store_remember(wf_json_new_document(scratch), want->store, "preflights", subject);
    return WHEELFIT_OK;
}

static int try_pair(wf_scope *s, wf_toolchain *toolchain, const char *cxx, const wanted *want)
{
    WF_TRY(wf_host_compiler_examine(s, &toolchain->host, cxx, want->host));
    toolchain->identity = identity_of(s, toolchain);
    return toolchain->toolkit ? preflight(s, toolchain, want) : WHEELFIT_OK;
}

/* Another host compiler cannot mend a toolkit that is incomplete. */
static bool blames_toolkit(const char *reason)
{
    return strstr(reason, "No such file") || strstr(reason, "not found") ||
           strstr(reason, "Unsupported gpu");
}

static int refuse(wf_scope *s, wf_code cause, const wf_strings *reasons)
{
    const char *all = wf_join(s, reasons, "; "), *hint = "install g++";
    const char *newest = wf_after(all, "gcc versions later than ");
    const char *bound = newest ? newest : wf_after(all, "and torch needs gcc ");
    if (bound)
        hint = wf_format(s, "install g++-%s", wf_copy_while(s, bound, WF_DIGITS));
    if (cause == WF_CODE_TOOLKIT)
        hint = "install the whole toolkit with its development headers, or name another with "
               "--toolkit";
    wf_set_error(s, "cannot be compiled: %s", *all ? all : "no C++ compiler was found");
    return wf_hint(s, WHEELFIT_MISFIT, "%s", hint);
}

int wf_toolchain_choose(wf_scope *s, wf_toolchain *toolchain, wf_code *cause, const wf_host *host,
                        const wf_toolkits *toolkits, const wf_targets *gpus, const wf_store *store)
{
    wanted want = {host, gpus, store};
    wf_strings compilers = wf_host_compiler_candidates(s, host), reasons = {0};
    *cause = WF_CODE_COMPILER;
    for (size_t i = 0; i < WF_MAX(toolkits->count, 1); i++) {
        wf_strings tried = {0};
        WF_EACH (cxx, compilers) {
            const char *real = wf_path_real(s, *cxx);
            if (!real || wf_strings_have(&tried, real))
                continue;
            WF_PUSH(s, &tried, real);
            *toolchain = (wf_toolchain){.toolkit = toolkits->count ? &toolkits->items[i] : NULL};
            int status = try_pair(s, toolchain, *cxx, &want);
            if (status == WHEELFIT_OK && reasons.count)
                wf_note(s, "Using %s, since %s", wf_toolchain_text(s, toolchain), reasons.items[0]);
            if (status != WHEELFIT_MISFIT)
                return status;
            wf_strings_add_once(s, &reasons, wf_copy(s, wf_error_message(s)));
            if (blames_toolkit(wf_error_message(s))) {
                *cause = WF_CODE_TOOLKIT;
                break;
            }
        }
    }
    WF_TRY(wf_check_cancel(s));
    return refuse(s, *cause, &reasons);
}

const char *wf_toolchain_text(wf_scope *s, const wf_toolchain *toolchain)
{
    const wf_toolkit *toolkit = toolchain->toolkit;
    if (!toolkit)
        return toolchain->host.name;
    return wf_format(s, "%s %s and %s", wf_stack_compiler(toolkit->stack.kind),
                     toolkit->stack.version->text, toolchain->host.name);
}
