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

#include <inttypes.h>

enum { PREFLIGHT_SECONDS = 300 };

/* A search for a pair, and what its failures have shown. */
typedef struct {
    const wf_host *host;
    const wf_targets *gpus;
    const wf_store *store;
    wf_strings reasons;
    uint64_t oldest_gcc; /* that torch takes, if one was too old */
    uint64_t newest_gcc; /* that nvcc takes, if one was too new */
    bool is_incomplete;  /* the toolkit in hand, which no other host compiler can mend */
} pair_search;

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
                                      const pair_search *search)
{
    const wf_toolkit *toolkit = toolchain->toolkit;
    wf_strings argv = {0};
    WF_ADD(s, &argv, wf_toolkit_compiler(s, toolkit), "-c", "probe.cu", "-o", "probe.o");
    unsigned standard = wf_standard_of_torch(s, &search->host->torch);
    if (standard)
        WF_PUSH(s, &argv, wf_format(s, "-std=c++%u", standard));
    if (toolkit->stack.kind == WF_STACK_ROCM) {
        *prelude = "#include <hip/hip_runtime.h>\n";
        return wf_narrow_hipcc(s, &argv, search->gpus).arguments;
    }
    *prelude = wf_format(s, "#include <cuda_fp16.h>\n#include <functional>\n%s",
                         supply_headers(s, toolchain, &search->host->torch));
    /* As torch passes it. */
    WF_ADD(s, &argv, "-ccbin", toolchain->host.cxx, wf_format(s, "-I%s/include", toolkit->path));
    WF_EACH (folder, toolchain->includes)
        WF_ADD(s, &argv, "-Xcompiler", wf_format(s, "-idirafter%s", *folder));
    return wf_narrow_nvcc(s, &argv, search->gpus, toolkit->stack.version).arguments;
}

static int preflight(wf_scope *s, wf_toolchain *toolchain, pair_search *search)
{
    WF_SCOPE(scratch, s);
    const char *prelude, *folder;
    wf_strings argv = preflight_arguments(s, &prelude, toolchain, search);
    const char *subject =
        wf_format(s, "%s %s %s", toolchain->identity, prelude, wf_join(s, &argv, " "));
    if (wf_store_recall(scratch, search->store, "preflights", subject))
        return WHEELFIT_OK;

    wf_process *process;
    WF_TRY(wf_store_workspace(scratch, &folder, search->store));
    WF_TRY(wf_file_write_text(s, wf_path_join(s, folder, "probe.cu"),
                              wf_format(s, "%s%s", prelude, wf_embedded_text("kernels/probe.cu"))));
    wf_command command = {.argv = argv.items, .folder = folder, .timeout = PREFLIGHT_SECONDS};
    WF_ADD(s, &command.environment, "LC_ALL=C", WF_NESTED_VARIABLE "=1");
    WF_TRY(wf_process_run(scratch, &process, &command));
    if (process->status != 0) {
        const char *said = wf_first_error(s, wf_buffer_text(&process->output), 1),
                   *newest = wf_after(said, "gcc versions later than ");
        if (newest && !search->newest_gcc)
            wf_skip_number(&newest, &search->newest_gcc);
        search->is_incomplete = strstr(said, "No such file") || strstr(said, "not found") ||
                                strstr(said, "Unsupported gpu");
        return wf_fail(s, WHEELFIT_MISFIT, "%s do not work together: %s",
                       wf_toolchain_text(s, toolchain), said);
    }
    wf_store_remember(wf_json_new_document(scratch), search->store, "preflights", subject);
    return WHEELFIT_OK;
}

static int try_pair(wf_scope *s, wf_toolchain *toolchain, const char *cxx, pair_search *search)
{
    WF_TRY(wf_host_compiler_examine(s, &toolchain->host, &search->oldest_gcc, cxx, search->host));
    toolchain->identity = identity_of(s, toolchain);
    return toolchain->toolkit ? preflight(s, toolchain, search) : WHEELFIT_OK;
}

static int refuse(wf_scope *s, wf_code cause, const pair_search *search)
{
    uint64_t gcc = search->newest_gcc ? search->newest_gcc : search->oldest_gcc;
    wf_set_error(s, "cannot be compiled: %s",
                 search->reasons.count ? wf_join(s, &search->reasons, "; ")
                                       : "no C++ compiler was found");
    if (cause == WF_CODE_TOOLKIT)
        return wf_hint(s, WHEELFIT_MISFIT,
                       "install the whole toolkit with its development headers, or name another "
                       "with --toolkit");
    return wf_hint(s, WHEELFIT_MISFIT, "install g++%s", gcc ? wf_format(s, "-%" PRIu64, gcc) : "");
}

int wf_toolchain_choose(wf_scope *s, wf_toolchain *toolchain, wf_code *cause, const wf_host *host,
                        const wf_toolkits *toolkits, const wf_targets *gpus, const wf_store *store)
{
    pair_search search = {.host = host, .gpus = gpus, .store = store};
    wf_strings compilers = wf_host_compiler_candidates(s, host);
    *cause = WF_CODE_COMPILER;
    for (size_t i = 0; i < WF_MAX(toolkits->count, 1); i++) {
        wf_strings tried = {0};
        search.is_incomplete = false;
        WF_EACH (cxx, compilers) {
            const char *real = wf_path_real(s, *cxx);
            if (!real || wf_strings_have(&tried, real))
                continue;
            WF_PUSH(s, &tried, real);
            *toolchain = (wf_toolchain){.toolkit = toolkits->count ? &toolkits->items[i] : NULL};
            int status = try_pair(s, toolchain, *cxx, &search);
            if (status == WHEELFIT_OK && search.reasons.count)
                wf_note(s, "Using %s, since %s", wf_toolchain_text(s, toolchain),
                        search.reasons.items[0]);
            if (status != WHEELFIT_MISFIT)
                return status;
            wf_strings_add_once(s, &search.reasons, wf_copy(s, wf_error_message(s)));
            if (search.is_incomplete) {
                *cause = WF_CODE_TOOLKIT;
                break;
            }
        }
    }
    WF_TRY(wf_check_cancel(s));
    return refuse(s, *cause, &search);
}

const char *wf_toolchain_text(wf_scope *s, const wf_toolchain *toolchain)
{
    const wf_toolkit *toolkit = toolchain->toolkit;
    if (!toolkit)
        return toolchain->host.name;
    return wf_format(s, "%s %s and %s", wf_stack_compiler(toolkit->stack.kind),
                     toolkit->stack.version->text, toolchain->host.name);
}
