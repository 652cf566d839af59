/*
 * Since 3.8, Python has Windows look for a module's DLLs in the module's own folder, beside
 * python.exe, in the folders of os.add_dll_directory and in the system's. PATH does not count.
 */
#include "binary/dll_loader.h"

#include "base/file.h"

typedef struct {
    const char *path;
    const wf_pe *pe;           /* NULL if none was found */
    const wf_library *library; /* NULL unless it is the package's own */
    bool is_off_path;          /* something must add its folder, or load it first */
} dll;

typedef struct {
    wf_dll_loader *process;
    const wf_libraries *package;
    const wf_library *root;
    const wf_torch *torch;
    WF_LIST(const wf_library *) queue; /* the root, and those of the package that it brings in */
    wf_strings off_path;               /* the folders that have been warned of */
    wf_link_result result;
} linker;

const char *wf_msvc_name(wf_scope *s, const char *symbol)
{
    static const char *const prefixes[] = {"?", "??0", "??1"};
    enum { FUNCTION, CONSTRUCTOR, DESTRUCTOR };
    const char *prefix = wf_capture(s, symbol, "^(\\?|\\?\\?[01])([A-Za-z_][A-Za-z0-9_]*@)+@");
    if (!prefix)
        return symbol;
    /* The innermost name comes first. */
    const char *start = symbol + strlen(prefix), *end = strstr(start, "@@");
    wf_strings names = wf_split(s, wf_copy_bytes(s, start, (size_t)(end - start)), "@"), path = {0};
    for (size_t i = names.count; i > 0; i--)
        WF_PUSH(s, &path, names.items[i - 1]);
    int kind = WF_INDEX_OF(prefixes, prefix);
    if (kind != FUNCTION)
        WF_PUSHF(s, &path, "%s%s", kind == DESTRUCTOR ? "~" : "", names.items[0]);
    return wf_join(s, &path, "::");
}

/* torch's DLLs have tens of thousands of exports, so each file is read only once. */
static const wf_pe *read_once(wf_dll_loader *process, const char *path)
{
    wf_scope *s = process->scope;
    bool is_new;
    wf_pe *pe = wf_table_at(s, &is_new, &process->read, wf_bytes_of(path), sizeof *pe);
    if (is_new && wf_pe_open(s, pe, path) != WHEELFIT_OK)
        pe->arch = NULL;
    return pe;
}

/* Like the real loader, it passes over a DLL for another CPU. */
static dll try_folder(wf_scope *s, const linker *self, const char *folder, const char *name)
{
    dll found = {.path = wf_path_join(s, folder, name)};
    found.library = WF_FIRST(own, *self->package, wf_equal_any_case(own->path, found.path));
    if (found.library)
        found.pe = &found.library->pe;
    else if (wf_is_file(found.path))
        found.pe = read_once(self->process, found.path);
    return found.pe && wf_equal(found.pe->arch, self->process->arch) ? found : (dll){0};
}

static dll try_folders(wf_scope *s, const linker *self, wf_strings folders, const char *name)
{
    dll found = {0};
    for (size_t i = 0; i < folders.count && !found.pe; i++)
        found = try_folder(s, self, folders.items[i], name);
    return found;
}

static dll search(wf_scope *s, const linker *self, const char *name)
{
    const wf_dll_loader *process = self->process;
    wf_strings folders = process->loaded_folders;
    WF_PUSH(s, &folders, wf_path_parent(s, self->root->path));
    WF_EXTEND(s, &folders, process->folders);
    WF_ADD(s, &folders, process->system_folder);
    dll found = try_folders(s, self, folders, name);
    if (found.pe)
        return found;

    /* A package that bundles DLLs adds their folder in its __init__.py. */
    wf_strings spares = {0};
    WF_EACH (own, *self->package)
        if (wf_equal_any_case(wf_path_name(own->path), name))
            WF_PUSH(s, &spares, wf_path_parent(s, own->path));
    WF_EXTEND(s, &spares, process->spare_folders);
    found = try_folders(s, self, spares, name);
    found.is_off_path = true;
    return found;
}

static bool is_visual_cxx_runtime(wf_scope *s, const char *name)
{
    return WF_MATCHES(wf_lower(s, name), "msvcp1*", "vcruntime1*", "vcomp1*", "concrt1*");
}

static const char *why_absent(wf_scope *s, const char *name)
{
    const char *lower = wf_lower(s, name);
    if (WF_IS_AMONG(lower, "c10_cuda.dll", "torch_cuda.dll"))
        return "it was built for a torch with CUDA";
    if (is_visual_cxx_runtime(s, name))
        return "install Microsoft's Visual C++ Redistributable";
    if (WF_MATCHES(lower, "python3[0-9]*.dll"))
        return "it was built for another Python";
    return NULL;
}

static void refuse_absent(wf_scope *s, linker *self, const wf_library *asker, const char *name)
{
    wf_verdict *verdict = &self->result.verdict;
    const char *why = why_absent(s, name);
    self->result.loads = false;
    /* The driver installs these, so a machine with no GPU does not have them. */
    if (WF_IS_AMONG(wf_lower(s, name), "nvcuda.dll", "nvml.dll"))
        wf_verdict_skip(s, verdict, WF_CODE_DRIVER, wf_format(s, "%s is not here to ask", name));
    else if (wf_library_may_lack(self->root, asker, name))
        WF_PUSH(s, &self->result.lacked, name);
    else
        wf_refuse(s, verdict, WF_CODE_LIBRARY,
                  "%s needs %s, which is not in the package, the environment or the system%s%s",
                  asker->name, name, why ? ": " : "", wf_either(why, ""));
}

static const char *why_unexported(wf_scope *s, const linker *self, const dll *provider)
{
    const char *name = wf_path_name(provider->path);
    const wf_version *torch = self->torch->version;
    if (wf_is_torch_dll(s, name))
        return wf_format(s, "it was built for another torch than %s",
                         torch ? torch->text : "this one");
    if (wf_start_equal_any_case(name, "cudart", strlen("cudart")))
        return "it was built with a newer CUDA than this torch's runtime";
    if (wf_start_equal_any_case(name, "python3", strlen("python3")))
        return "it was built for a newer Python";
    if (is_visual_cxx_runtime(s, name))
        return wf_format(s, "%s is too old; update Microsoft's Visual C++ Redistributable",
                         provider->path);
    return wf_format(s, "%s does not export that", provider->path);
}

static void judge_symbols(wf_scope *s, linker *self, const wf_library *asker,
                          const wf_pe_import *import, const dll *provider)
{
    /* Windows' own DLLs keep their functions from release to release. */
    const char *system = self->process->system_folder;
    if (system && wf_path_is_inside(provider->path, system) &&
        !is_visual_cxx_runtime(s, import->library))
        return;
    wf_strings missing = WF_FILTER(s, name, import->symbols, !wf_pe_exports(provider->pe, *name));
    if (!missing.count)
        return;
    self->result.loads = false;
    wf_refuse(s, &self->result.verdict, WF_CODE_SYMBOL,
              "%s needs the symbol `%.300s`%s from %s: %s", asker->name,
              wf_msvc_name(s, missing.items[0]),
              missing.count > 1 ? wf_format(s, " and %zu more", missing.count - 1) : "",
              import->library, why_unexported(s, self, provider));
}

static void judge_import(wf_scope *s, linker *self, const wf_library *asker,
                         const wf_pe_import *import)
{
    /* These are API sets, which are no files: Windows maps them to DLLs of its own. */
    if (WF_MATCHES(wf_lower(s, import->library), "api-ms-*", "ext-ms-*"))
        return;
    dll found = search(s, self, import->library);
    if (!found.pe) {
        refuse_absent(s, self, asker, import->library);
        return;
    }
    judge_symbols(s, self, asker, import, &found);
    self->result.loads &= !found.is_off_path;
    const char *folder = wf_path_parent(s, found.path);
    if (found.is_off_path && !found.library && !wf_strings_have(&self->off_path, folder)) {
        WF_PUSH(s, &self->off_path, folder);
        wf_doubt(s, &self->result.verdict, WF_CODE_LIBRARY,
                 "%s needs %s, and Python does not look for it in %s: pass that folder to "
                 "os.add_dll_directory unless the package does so itself",
                 asker->name, import->library, folder);
    }
    if (found.library && !WF_ANY(known, self->queue, *known == found.library)) {
        WF_PUSH(s, &self->queue, found.library);
        WF_PUSH(s, &self->result.brought, found.library->path);
    }
}

wf_link_result wf_link_dlls(wf_scope *s, wf_dll_loader *process, const wf_libraries *package,
                            const wf_library *library, const wf_torch *torch)
{
    linker self = {process, package, library, torch, .result.loads = true};
    WF_PUSH(s, &self.queue, library);
    for (size_t i = 0; i < self.queue.count; i++) {
        const wf_library *asker = self.queue.items[i];
        WF_EACH (import, asker->pe.imports)
            judge_import(s, &self, asker, import);
    }
    return self.result;
}
