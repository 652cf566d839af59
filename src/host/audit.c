#include "host/audit.h"

#include "base/file.h"
#include "base/process.h"
#include "fit/judge.h"
#include "host/alternatives.h"

/* Returns "pkg._C" for "pkg/_C.cpython-312-x86_64-linux-gnu.so". */
static const char *module_of(wf_scope *s, const wf_library *library)
{
    const char *name = wf_path_name(library->name);
    size_t length = (size_t)(name - library->name) + strcspn(name, ".");
    return wf_replace(s, wf_copy_bytes(s, library->name, length), "/", ".");
}

static bool suits_python(const wf_library *library, const wf_host *host)
{
    return !library->python_abi || !host->python.abi ||
           wf_equal(library->python_abi, host->python.abi);
}

/* One wheel may carry the same module for several Pythons. */
static bool is_for_other_python(wf_scope *s, const wf_library *library, const wf_libraries *all,
                                const wf_host *host)
{
    return WF_ANY(other, *all,
                  !suits_python(library, host) && suits_python(other, host) &&
                      wf_equal(module_of(s, other), module_of(s, library)));
}

/* A plug-in is loaded by hand: it is no module, does not link torch, and no library needs it. */
static bool is_plug_in(wf_scope *s, const wf_library *library, const wf_libraries *all)
{
    const char *name = wf_path_name(library->name);
    if (library->links_torch || library->python_abi || wf_library_is_module(s, library))
        return false;
    return !WF_ANY(other, *all, WF_ANY(needed, other->needed, wf_equal_any_case(*needed, name)));
}

static bool is_for_stack(const wf_library *library, const wf_stack *torch)
{
    const wf_stack *own = &library->needs.stack;
    /* Only the name tells a plug-in for the CPU from one for a GPU whose vendor we do not know. */
    if (torch->kind == WF_STACK_CPU)
        return own->kind == WF_STACK_UNKNOWN && WF_MATCHES(library->name, "*_cpu.so", "*_cpu.dll");
    return own->kind == torch->kind && own->version && torch->version &&
           wf_version_shares(own->version, torch->version, 1);
}

/* A 64-bit Windows runs 32-bit programs too, so a package may carry a DLL for those. */
static bool is_for_other_programs(const wf_library *library, const wf_host *host)
{
    return wf_is_windows(host) && wf_equal(library->needs.arch, "i686");
}

/* Recipes name libraries as Linux has them, so their ".so" stands for ".pyd" and ".dll" too. */
static bool is_optional_in(wf_scope *s, const wf_library *library, const wf_variant *variant)
{
    const char *name = library->name, *suffix = strrchr(name, '.');
    if (suffix && wf_equal(library->os, "windows"))
        name = wf_format(s, "%.*s.so", (int)(suffix - name), name);
    return wf_strings_match(&variant->optional, library->name) ||
           wf_strings_match(&variant->optional, name);
}

/* Some packages carry a plug-in for each CUDA version and vendor, and load the one for torch. */
static void mark_optional(wf_scope *s, wf_libraries *libraries, const wf_audit_context *setting)
{
    const wf_stack *torch = &setting->host->torch.stack;
    bool has_own = WF_ANY(library, *libraries,
                          is_for_stack(library, torch) && is_plug_in(s, library, libraries));
    WF_EACH (library, *libraries)
        library->is_optional = (setting->variant && is_optional_in(s, library, setting->variant)) ||
                               (((has_own && !is_for_stack(library, torch)) ||
                                 is_for_other_programs(library, setting->host)) &&
                                is_plug_in(s, library, libraries));
}

static void judge_modules(wf_scope *s, wf_verdict *verdict, const wf_libraries *libraries,
                          const wf_variant *variant)
{
    WF_EACH (module, variant->modules)
        if (!WF_ANY(library, *libraries, wf_equal(module_of(s, library), *module)))
            wf_refuse(s, verdict, WF_CODE_NO_EXTENSION, "lacks the extension module %s", *module);
}

/* A build that finds no GPU or toolkit often succeeds, and leaves the kernels out. */
static void judge_gpu_code_presence(wf_scope *s, wf_verdict *verdict, const wf_needs *read,
                                    const wf_audit_context *setting)
{
    const wf_variant *variant = setting->variant;
    if (variant && variant->stack != WF_STACK_CPU && variant->modules.count &&
        read->gpu_code_known && !read->gpu_code.count)
        wf_refuse(s, verdict, WF_CODE_GPU, "has no GPU code at all%s%s",
                  setting->gpus->count ? ", and the GPU is " : "",
                  wf_targets_text(s, setting->gpus));
}

static bool suits_os(const wf_library *library, const wf_host *host)
{
    return !host->os || wf_equal(library->os, host->os);
}

/* Whether the loader would get as far as its symbols. */
static bool suits_machine(const wf_library *library, const wf_host *host)
{
    return suits_os(library, host) && (!host->arch || wf_equal(library->needs.arch, host->arch));
}

static void judge_kind(wf_scope *s, wf_verdict *verdict, const wf_library *library,
                       const wf_host *host)
{
    if (!suits_python(library, host))
        wf_refuse(s, verdict, WF_CODE_PYTHON, "%s is for Python %s, this one is %s", library->name,
                  library->python_abi, host->python.abi);
    if (!suits_os(library, host))
        wf_refuse(s, verdict, WF_CODE_PLATFORM, "%s is for %s, this machine is %s", library->name,
                  library->os, host->os);
    else if (!suits_machine(library, host))
        wf_refuse(s, verdict, WF_CODE_PLATFORM, "%s is for %s, this machine is %s", library->name,
                  library->needs.arch, host->arch);
}

static wf_link_result link_library(wf_scope *s, const wf_library *library, const wf_libraries *all,
                                   const wf_audit_context *setting)
{
    const wf_process_model *runtime = setting->runtime;
    if (runtime->dlls)
        return wf_link_dlls(s, runtime->dlls, all, library, &setting->host->torch);
    wf_loader process = *runtime->objects;
    process.package = all;
    return wf_link_objects(s, &process, library, &setting->host->torch);
}

/* Returns a result for each library, which is empty if it could not be tried. */
static wf_link_result *link_all(wf_scope *s, wf_libraries *libraries,
                                const wf_audit_context *setting)
{
    wf_link_result *results = wf_alloc(s, libraries->count * sizeof *results);
    for (size_t i = 0; i < libraries->count; i++) {
        wf_library *library = &libraries->items[i];
        if (!suits_machine(library, setting->host)) {
            library->loads = WF_NO;
        } else if (setting->runtime) {
            results[i] = link_library(s, library, libraries, setting);
            library->loads = wf_maybe_of(results[i].loads);
        }
    }
    return results;
}

static void judge_loading(wf_scope *s, wf_verdict *verdict, const wf_libraries *libraries,
                          wf_link_result *results, const wf_host *host)
{
    wf_strings brought = {0};
    for (size_t i = 0; i < libraries->count; i++) {
        const wf_library *library = &libraries->items[i];
        if (library->is_optional || is_for_other_python(s, library, libraries, host)) {
            results[i] = (wf_link_result){0};
            continue;
        }
        judge_kind(s, verdict, library, host);
        /* Of libraries that need each other, the first one is judged as the root. */
        if (!wf_strings_have(&brought, library->path))
            wf_strings_extend(s, &brought, results[i].brought.items);
    }
    /* A bundled library is judged only as part of the one that loads it, whose RPATH it uses. */
    for (size_t i = 0; i < libraries->count; i++)
        if (!wf_strings_have(&brought, libraries->items[i].path))
            wf_verdict_merge(s, verdict, &results[i].verdict);
    wf_alternatives_judge(s, verdict, libraries, results);
}

void wf_audit(wf_scope *s, wf_verdict *verdict, wf_needs *needs, wf_libraries *libraries,
              const wf_audit_context *setting)
{
    mark_optional(s, libraries, setting);
    wf_alternatives_find(s, libraries);
    wf_link_result *results = link_all(s, libraries, setting);
    wf_alternatives_choose(s, libraries, results);
    wf_libraries needed = WF_FILTER(s, library, *libraries, !library->is_optional);
    wf_needs read = wf_libraries_needs(s, &needed);
    wf_needs_overlay(needs, &read);

    wf_judge(s, verdict, needs, setting->host, setting->gpus);
    if (setting->variant)
        judge_modules(s, verdict, libraries, setting->variant);
    judge_gpu_code_presence(s, verdict, &read, setting);
    judge_loading(s, verdict, libraries, results, setting->host);
    static const wf_code unresolved[] = {WF_CODE_LIBRARY, WF_CODE_LIBSTDCXX, WF_CODE_SYMBOL};
    if (libraries->count && !setting->runtime)
        for (size_t i = 0; i < WF_COUNT(unresolved); i++)
            if (unresolved[i] != WF_CODE_LIBSTDCXX || !wf_is_windows(setting->host))
                wf_verdict_skip(s, verdict, unresolved[i],
                                "the torch to compare it with is not installed here");
}

static wf_strings spare_folders(wf_scope *s, const wf_host *host)
{
    wf_strings folders = WF_STRINGS(s, wf_path_join(s, host->torch.folder, "lib"));
    WF_EACH (site, host->python.path)
        wf_strings_extend(s, &folders, wf_glob(s, wf_path_join(s, *site, "nvidia/*/lib")).items);
    if (host->python.is_conda)
        WF_PUSH(s, &folders, wf_path_join(s, host->python.prefix, "lib"));
    return folders;
}

static void open_matching(wf_scope *s, wf_loader *process, const char *folder, const char *pattern,
                          bool is_global)
{
    WF_EACH (path, wf_glob(s, wf_path_join(s, folder, pattern)))
        wf_loader_open(s, process, *path, is_global);
}

static const wf_loader *objects_after_import(wf_scope *s, const wf_host *host)
{
    const char *torch = host->torch.folder;
    wf_loader *process = wf_loader_start(s, host->arch);
    /* torch finds its NVIDIA libraries there by itself, if its RPATH does not. */
    process->spare_folders = spare_folders(s, host);
    const char *program = wf_path_real(s, host->python.executable);
    if (program)
        wf_loader_open(s, process, program, true);
    open_matching(s, process, torch, "lib/libtorch_global_deps.so", true);
    open_matching(s, process, torch, "_C.*so", false);
    /* torch's extension module normally loads these. If it has not, they are added by name. */
    if (!wf_loader_find(process, "libc10.so"))
        open_matching(s, process, torch, "lib/lib[ct]*.so", false);
    return process;
}

/* `import torch` loads every DLL of its lib folder, and adds conda's folders to the search. */
static wf_dll_loader *dlls_after_import(wf_scope *s, const wf_host *host)
{
    const wf_python *python = &host->python;
    const char *windows = wf_getenv("SystemRoot"), *toolkit = wf_getenv("CUDA_PATH");
    wf_dll_loader *process = WF_MAKE(s, wf_dll_loader, .scope = s, .arch = host->arch);
    WF_ADD(s, &process->loaded_folders, wf_path_join(s, host->torch.folder, "lib"));
    /* A virtual environment's python.exe only starts the base installation's. */
    WF_ADD(s, &process->folders, python->base_prefix,
           wf_path_join(s, python->prefix, "Library/bin"), wf_path_join(s, python->prefix, "bin"),
           wf_path_join(s, python->base_prefix, "Library/bin"));
    if (windows)
        process->system_folder = wf_path_absolute(s, wf_path_join(s, windows, "System32"));

    wf_strings *spares = &process->spare_folders;
    /* A torch that does not carry its CUDA libraries loads them from NVIDIA's packages. */
    WF_EACH (site, python->path)
        WF_EACH (pattern, WF_STRINGS(s, "nvidia/*/bin", "nvidia/*/bin/x86_64"))
            WF_EXTEND(s, &process->folders, wf_glob(s, wf_path_join(s, *site, *pattern)));
    if (toolkit)
        WF_ADD(s, spares, wf_path_join(s, toolkit, "bin"), wf_path_join(s, toolkit, "bin/x64"));
    WF_EXTEND(s, spares, wf_split(s, wf_getenv("PATH"), WF_SEARCH_SEPARATOR));
    return process;
}

const wf_process_model *wf_runtime_after_import(wf_scope *s, const wf_host *host)
{
    if (!host->torch.folder || !host->python.executable)
        return NULL;
    if (wf_is_windows(host))
        return WF_MAKE(s, wf_process_model, .dlls = dlls_after_import(s, host));
    return WF_MAKE(s, wf_process_model, .objects = objects_after_import(s, host));
}
