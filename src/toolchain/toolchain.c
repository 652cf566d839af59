#include "toolchain/toolchain.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "host/dist.h"
#include "host/probe.h"
#include "os/system.h"
#include "toolchain/diagnostics.h"
#include "toolchain/overlay.h"
#include "toolchain/rewrite.h"

#include <inttypes.h>

static const struct {
    const char *cxx, *cc;
} pairs[] = {{"clang++", "clang"}, {"g++", "gcc"}, {"nvc++", "nvc"}, {"c++", "cc"}};

/* Returns the C++ compiler beside a C one, or the other way round, or NULL. */
static const char *sibling_compiler(wf_scope *s, const char *path, bool wants_cxx)
{
    const char *name = wf_path_name(path);
    for (size_t i = 0; i < WF_COUNT(pairs); i++) {
        const char *from = wants_cxx ? pairs[i].cc : pairs[i].cxx;
        const char *to = wants_cxx ? pairs[i].cxx : pairs[i].cc;
        if (strstr(name, from))
            return wf_path_find_program(
                s, wf_path_join(s, wf_path_parent(s, path), wf_replace(s, name, from, to)));
    }
    return NULL;
}

/* Returns the compiler in a variable's value such as "ccache g++ -m64", or NULL. */
static const char *named_by(wf_scope *s, const char *variable)
{
    WF_EACH (word, wf_split(s, getenv(variable), WF_SPACES))
        if (!wf_ends_with(*word, "ccache") && !wf_ends_with(*word, "distcc"))
            return wf_path_find_program(s, *word);
    return NULL;
}

static int newest_first(const void *a, const void *b)
{
    return wf_natural_compare(wf_path_name(*(const char *const *)b),
                              wf_path_name(*(const char *const *)a));
}

static void add_matching(wf_scope *s, wf_strings *paths, const wf_strings *folders,
                         const char *pattern)
{
    WF_EACH (folder, *folders) {
        wf_strings found = wf_glob(s, wf_path_join(s, *folder, pattern));
        WF_SORT(found, newest_first);
        WF_EACH (path, found)
            WF_ADD(s, paths, wf_path_find_program(s, *path));
    }
}

/* The user's choice comes first, then the default, then the others from the newest. */
static wf_strings list_host_compilers(wf_scope *s, const wf_host *host)
{
    static const char *const patterns[] = {
        "g++", "c++", "g++-[0-9]*", "*-conda-linux-gnu-g++", "clang++", "clang++-[0-9]*"};
    wf_strings paths = {0}, folders = wf_split(s, getenv("PATH"), ":");
    const char *cc = named_by(s, "CC");
    WF_ADD(s, &paths, named_by(s, "CXX"), named_by(s, "CUDAHOSTCXX"), named_by(s, "NVCC_CCBIN"),
           cc ? sibling_compiler(s, cc, true) : NULL);
    if (host->python.prefix)
        WF_PUSH(s, &folders, wf_path_join(s, host->python.prefix, "bin"));
    WF_PUSH(s, &folders, "/opt/rh/*toolset-*/root/usr/bin");
    for (size_t i = 0; i < WF_COUNT(patterns); i++)
        add_matching(s, &paths, &folders, patterns[i]);
    return paths;
}

/* Before C++20 a header of torch's checks gcc's version. Later only its README names one. */
static const wf_version *oldest_gcc_for(wf_scope *s, const wf_host *host)
{
    if (!host->torch.folder)
        return NULL;
    const char *header = wf_file_peek_in(s, host->torch.folder, "include/c10/util/C++17.h");
    const char *floor = wf_after(header, "__GNUC__ < ");
    if (floor)
        return wf_version_parse_start(s, floor);
    wf_dists dists = wf_dists_list(s, &host->python);
    const wf_dist *torch = wf_dists_find(&dists, "torch");
    const char *readme = torch ? wf_dist_info(s, torch, "METADATA") : NULL;
    return wf_version_parse_start(s, wf_after(readme, "(gcc "));
}

static const char *find_part(wf_scope *s, const char *cxx, const char *part)
{
    const char *said =
        wf_process_ask(s, (const char *[]){cxx, wf_format(s, "-print-prog-name=%s", part), NULL});
    return said ? wf_path_find_program(s, wf_trim(s, said)) : NULL;
}

/* Fails with WHEELFIT_MISFIT unless it is a gcc or clang that the host's torch accepts. */
static int examine_host_compiler(wf_scope *s, wf_host_compiler *compiler, uint64_t *wanted_gcc,
                                 const char *cxx, const wf_host *host)
{
    const char *macros = wf_process_ask(
        s, (const char *[]){cxx, "-dM", "-E", "-x", "c++", wf_os_null_device(), NULL});
    uint64_t gcc = wf_number_after(macros, "#define __GNUC__ ");
    uint64_t clang = wf_number_after(macros, "#define __clang_major__ ");
    if (!macros)
        return wf_fail(s, WHEELFIT_MISFIT, "%s does not compile C++", cxx);
    /* NVIDIA's and Intel's compilers define __GNUC__ too. */
    if (!gcc || strstr(macros, "__NVCOMPILER") || strstr(macros, "__INTEL_"))
        return wf_fail(s, WHEELFIT_MISFIT, "%s is neither gcc nor clang, as torch needs", cxx);
    const wf_version *oldest = oldest_gcc_for(s, host);
    const wf_version *own =
        wf_version_parse(s, wf_format(s, "%" PRIu64 ".%" PRIu64, gcc,
                                      wf_number_after(macros, "#define __GNUC_MINOR__ ")));
    if (!clang && oldest && wf_version_compare(own, oldest) < 0) {
        *wanted_gcc = wf_version_part(oldest, 0);
        return wf_fail(s, WHEELFIT_MISFIT, "%s is gcc %s, and torch needs gcc %s or later", cxx,
                       own->text, oldest->text);
    }
    const char *cc = sibling_compiler(s, cxx, false);
    *compiler = (wf_host_compiler){
        .cxx = cxx,
        .cc = cc ? cc : cxx,
        .is_clang = clang,
        .name = wf_format(s, "%s %" PRIu64, clang ? "clang" : "gcc", clang ? clang : gcc),
        .programs = {cxx, find_part(s, cxx, "cc1plus"), find_part(s, cxx, "as")},
        .macros = macros,
    };
    return WHEELFIT_OK;
}

enum { PREFLIGHT_SECONDS = 300 };

/* A search for a pair, and what its failures have shown. */
typedef struct {
    const wf_host *host;
    const wf_targets *gpus;
    const wf_store *store;
    wf_strings reasons;
    uint64_t oldest_gcc; /* that torch takes, if one was too old */
    uint64_t newest_gcc; /* that nvcc takes, if one was too new */
    bool is_incomplete;  /* the current toolkit lacks a part, so no host compiler helps */
} pair_search;

static void identify(wf_scope *s, wf_toolchain *toolchain, const wf_store *store)
{
    static const char *const parts[] = {"bin/nvcc",      "bin/ptxas",        "bin/cudafe++",
                                        "bin/fatbinary", "bin/nvcc.profile", "nvvm/bin/cicc",
                                        "bin/hipcc",     "llvm/bin/clang"};
    const wf_host_compiler *host = &toolchain->host;
    const wf_toolkit *toolkit = toolchain->toolkit;
    wf_strings stamps = {0}, fields = {0}, contents = {0};
    for (size_t i = 0; i < WF_COUNT(host->programs); i++) {
        WF_PUSH(s, &stamps, host->programs[i] ? wf_file_stamp(s, host->programs[i]) : "");
        WF_PUSH(s, &contents, wf_store_digest(s, store, host->programs[i]));
    }
    WF_PUSHF(s, &fields, "%s %s %s", host->cxx, wf_join(s, &stamps, " "), host->macros);
    WF_PUSH(s, &contents, host->macros);
    if (toolkit) {
        const char *const argv[] = {wf_toolkit_compiler(s, toolkit), "--version", NULL};
        WF_ADD(s, &fields, toolkit->path, wf_process_ask(s, argv));
        /* hipcc prints its own folder, which must not be part of the digest. */
        WF_PUSH(s, &contents, wf_replace(s, fields.items[fields.count - 1], toolkit->path, ""));
    }
    for (size_t i = 0; toolkit && i < WF_COUNT(parts); i++) {
        const char *path = wf_path_join(s, toolkit->path, parts[i]);
        WF_PUSH(s, &fields, wf_file_stamp(s, path));
        WF_PUSH(s, &contents, wf_store_digest(s, store, path));
    }
    toolchain->identity = wf_key(s, &fields);
    toolchain->digest = wf_key(s, &contents);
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

/* Adds torch's copies of missing headers, and returns #include lines that test the vital ones. */
static const char *supply_headers(wf_scope *s, wf_toolchain *toolchain, const wf_torch *torch)
{
    wf_buffer lines = {0};
    WF_EACH (library, wf_cuda_libraries_find(s, torch)) {
        if (is_always_included(s, torch, library->header))
            wf_appendf(s, &lines, "#include <%s>\n", library->header);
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
    wf_strings argv =
        WF_STRINGS(s, wf_toolkit_compiler(s, toolkit), "-c", "probe.cu", "-o", "probe.o");
    unsigned standard = wf_standard_of_torch(s, &search->host->torch);
    if (standard)
        WF_PUSHF(s, &argv, "-std=c++%u", standard);
    if (toolkit->stack.kind == WF_STACK_ROCM) {
        *prelude = "#include <hip/hip_runtime.h>\n";
        return wf_narrow_hipcc(s, &argv, search->gpus).arguments;
    }
    *prelude = wf_format(s, "#include <cuda_fp16.h>\n#include <functional>\n%s",
                         supply_headers(s, toolchain, &search->host->torch));
    /* These are the flags that torch would pass. */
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
        const char *said = wf_first_error(s, wf_buffer_text(&process->output), 1);
        if (!search->newest_gcc)
            search->newest_gcc = wf_number_after(said, "gcc versions later than ");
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
    WF_TRY(examine_host_compiler(s, &toolchain->host, &search->oldest_gcc, cxx, search->host));
    identify(s, toolchain, search->store);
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
    wf_strings compilers = list_host_compilers(s, host);
    *cause = WF_CODE_COMPILER;
    if (wf_getenv("CXX") && !named_by(s, "CXX")) {
        wf_set_error(s, "CXX is `%s`, and there is no such compiler", getenv("CXX"));
        return wf_hint(s, WHEELFIT_USAGE, "install it, or unset CXX to let wheelfit choose one");
    }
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
