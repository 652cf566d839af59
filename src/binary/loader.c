#include "binary/loader.h"

#include "base/file.h"
#include "os/system.h"

static const char magic[] = "glibc-ld.so.cache1.1";

enum { COUNT_AT = 20, HEADER_SIZE = 48, ENTRY_SIZE = 24, NAME_AT = 4, PATH_AT = 8 };

wf_strings wf_ld_cache_find(wf_scope *s, wf_bytes cache, const char *name)
{
    wf_strings paths = {0};
    /* Before glibc 2.32, a table in an older format comes first. */
    while (cache.size && !wf_bytes_start_with(cache, magic))
        cache = wf_bytes_from(cache, 1);
    wf_bytes entries =
        wf_bytes_slice(cache, HEADER_SIZE, (uint64_t)wf_u32_at(cache, COUNT_AT) * ENTRY_SIZE);
    for (uint64_t at = 0; at < entries.size; at += ENTRY_SIZE) {
        const char *path = wf_string_at(cache, wf_u32_at(entries, at + PATH_AT));
        if (path && wf_equal(wf_string_at(cache, wf_u32_at(entries, at + NAME_AT)), name))
            WF_PUSH(s, &paths, path);
    }
    return paths;
}

wf_loader *wf_loader_start(wf_scope *s, const char *arch)
{
    wf_bytes cache;
    if (wf_file_map(s, &cache, "/etc/ld.so.cache") != WHEELFIT_OK)
        cache = (wf_bytes){"", 0};
    return WF_MAKE(s, wf_loader, arch, cache,
                   .library_path = wf_split(s, getenv("LD_LIBRARY_PATH"), ":;"));
}

wf_object *wf_loader_find(const wf_loader *loader, const char *name)
{
    WF_EACH (object, loader->loaded)
        if (wf_equal((*object)->elf.soname, name) || wf_equal((*object)->asked_as, name))
            return *object;
    return NULL;
}

/* Like the real loader, it passes over a library for another CPU. */
static wf_object *try_path(wf_scope *s, const wf_loader *loader, const char *path)
{
    const char *folded = wf_path_absolute(s, path);
    wf_object found = {.path = folded};
    found.library = loader->package ? WF_FIND(*loader->package, &folded, wf_by_string) : NULL;
    if (found.library) {
        found.elf = found.library->elf;
    } else {
        /* ".." after a link, as in /lib/../lib64, is the disk's to resolve. */
        found.path = wf_is_file(path) ? path : folded;
        if (!wf_is_file(found.path) || wf_elf_open(s, &found.elf, found.path) != WHEELFIT_OK)
            return NULL;
    }
    if (!wf_equal(found.elf.arch, loader->arch))
        return NULL;
    /* The names are copied, so that comparing them does not keep the file's pages in memory. */
    if (!found.library) {
        found.elf.soname = found.elf.soname ? wf_copy(s, found.elf.soname) : NULL;
        WF_EACH (name, found.elf.needed)
            *name = wf_copy(s, *name);
        found.elf.rpath = found.elf.rpath ? wf_copy(s, found.elf.rpath) : NULL;
        found.elf.runpath = found.elf.runpath ? wf_copy(s, found.elf.runpath) : NULL;
        wf_os_unpin(found.elf.file.data, found.elf.file.size);
    }
    return WF_CLONE(s, wf_object, &found);
}

static wf_object *try_folders(wf_scope *s, const wf_loader *loader, const wf_strings *folders,
                              const char *name)
{
    wf_object *found = NULL;
    for (size_t i = 0; i < folders->count && !found; i++)
        found = try_path(s, loader, wf_path_join(s, folders->items[i], name));
    return found;
}

static const char *with_origin(wf_scope *s, const char *text, const wf_object *object)
{
    const char *origin = wf_path_parent(s, object->path);
    return wf_replace(s, wf_replace(s, text, "${ORIGIN}", origin), "$ORIGIN", origin);
}

static wf_object *try_run_path(wf_scope *s, const wf_loader *loader, const wf_object *owner,
                               const char *run_path, const char *name)
{
    wf_strings folders = wf_split(s, run_path ? with_origin(s, run_path, owner) : NULL, ":");
    return try_folders(s, loader, &folders, name);
}

/* RPATH is inherited from every object up to the program. RUNPATH is not, and switches it off. */
static wf_object *try_rpaths(wf_scope *s, const wf_loader *loader, const wf_object *asker,
                             const char *name)
{
    if (asker->elf.runpath)
        return NULL;
    wf_object *found = NULL;
    for (const wf_object *owner = asker; owner && !found; owner = owner->parent)
        if (!owner->elf.runpath)
            found = try_run_path(s, loader, owner, owner->elf.rpath, name);
    return found;
}

static wf_object *try_system(wf_scope *s, const wf_loader *loader, const char *name)
{
    wf_object *found = NULL;
    WF_EACH (path, wf_ld_cache_find(s, loader->cache, name))
        if ((found = try_path(s, loader, *path)))
            return found;
    wf_strings folders = WF_STRINGS(s, wf_format(s, "/lib/%s-linux-gnu", loader->arch),
                                    wf_format(s, "/usr/lib/%s-linux-gnu", loader->arch), "/lib64",
                                    "/usr/lib64", "/lib", "/usr/lib");
    return try_folders(s, loader, &folders, name);
}

static wf_object *try_spares(wf_scope *s, const wf_loader *loader, const char *name)
{
    wf_object *found = NULL;
    if (loader->package)
        WF_EACH (library, *loader->package)
            if (!found && (wf_equal(library->elf.soname, name) ||
                           wf_equal(wf_path_name(library->path), name)))
                found = try_path(s, loader, library->path);
    if (!found)
        found = try_folders(s, loader, &loader->spare_folders, name);
    if (found)
        found->is_off_path = true;
    return found;
}

static wf_object *search(wf_scope *s, const wf_loader *loader, const wf_object *asker,
                         const char *name)
{
    if (wf_after(name, "/"))
        return try_path(s, loader, with_origin(s, name, asker));
    wf_object *found = try_rpaths(s, loader, asker, name);
    if (!found)
        found = try_folders(s, loader, &loader->library_path, name);
    if (!found)
        found = try_run_path(s, loader, asker, asker->elf.runpath, name);
    if (!found)
        found = try_system(s, loader, name);
    return found ? found : try_spares(s, loader, name);
}

static void add_once(wf_scope *s, wf_objects *objects, wf_object *object)
{
    if (!WF_ANY(known, *objects, *known == object))
        WF_PUSH(s, objects, object);
}

static void load_needs(wf_scope *s, wf_loader *loader, wf_object *object)
{
    WF_EACH (name, object->elf.needed) {
        wf_object *need = wf_loader_find(loader, *name);
        if (!need && (need = search(s, loader, object, *name))) {
            need->asked_as = *name;
            need->parent = object;
            WF_PUSH(s, &loader->loaded, need);
        }
        if (need)
            WF_PUSH(s, &object->needs, need);
        else
            WF_PUSH(s, &object->missing, *name);
    }
}

wf_objects wf_loader_open(wf_scope *s, wf_loader *loader, const char *path, bool is_global)
{
    wf_objects closure = {0};
    wf_object *root = try_path(s, loader, path);
    if (!root)
        return closure;
    root->parent = loader->loaded.count ? loader->loaded.items[0] : NULL;
    WF_PUSH(s, &loader->loaded, root);
    for (size_t i = loader->loaded.count - 1; i < loader->loaded.count; i++)
        load_needs(s, loader, loader->loaded.items[i]);

    WF_PUSH(s, &closure, root);
    for (size_t i = 0; i < closure.count; i++)
        WF_EACH (need, closure.items[i]->needs)
            add_once(s, &closure, *need);
    if (is_global)
        WF_EACH (object, closure)
            add_once(s, &loader->global, *object);
    return closure;
}

/* The demangler's time and stack grow steeply with the length of a crafted name. */
enum { LONGEST_SYMBOL = 512 };

typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

/* Returns the symbol unchanged if the machine has no libstdc++ to demangle it. */
static const char *demangled(wf_scope *s, const char *symbol)
{
    if (!wf_starts_with(symbol, "_Z") || strlen(symbol) > LONGEST_SYMBOL)
        return symbol;
    void *library = wf_os_library_open("libstdc++.so.6");
    demangler *demangle = NULL;
    if (library)
        *(void **)&demangle = wf_os_library_find(library, "__cxa_demangle");
    char *text = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
    if (!text)
        return symbol;
    wf_defer(s, free, text);
    return wf_replace(s, text, "basic_string<char, std::char_traits<char>, std::allocator<char> >",
                      "string");
}

typedef struct {
    wf_loader process;
    wf_objects closure;
    const wf_library *root;
    const wf_torch *torch;
    wf_link_result *result;
    bool lacks_driver;
} linker;

static bool is_driver_symbol(const char *name)
{
    return (wf_skip(&name, "cu") || wf_skip(&name, "nvml")) && *name >= 'A' && *name <= 'Z';
}

static const char *name_of(const wf_object *object)
{
    return object->library ? object->library->name : wf_path_name(object->path);
}

/* Returns whether all were found. */
static bool judge_libraries(wf_scope *s, linker *self, const wf_object *object)
{
    wf_verdict *verdict = &self->result->verdict;
    bool all_found = true;
    WF_EACH (name, object->missing) {
        /* The container runtime mounts these, so an image build does not have them. */
        if (WF_IS_AMONG(*name, "libcuda.so.1", "libnvidia-ml.so.1")) {
            self->lacks_driver = true;
            wf_verdict_skip(s, verdict, WF_CODE_DRIVER,
                            wf_format(s, "%s is not here to ask", *name));
            continue;
        }
        if (wf_library_may_lack(self->root, object->library, *name))
            WF_PUSH(s, &self->result->lacked, *name);
        else
            wf_refuse(s, verdict, WF_CODE_LIBRARY,
                      "%s needs %s, which is not in the package, the environment or the system",
                      name_of(object), *name);
        all_found = false;
    }
    if (object->is_off_path) {
        self->result->loads = false;
        if (!object->library)
            wf_doubt(
                s, verdict, WF_CODE_LIBRARY,
                "%s needs %s, which is off the loader's path: add %s to LD_LIBRARY_PATH unless "
                "the package loads it itself",
                name_of(object->parent), object->asked_as, wf_path_parent(s, object->path));
    }
    return all_found;
}

/* A library with no versions passes too. `newest` is the newest that it has of that family. */
static bool defines_version(wf_scope *s, const char **newest, const wf_elf *provider,
                            const char *wanted)
{
    size_t family = strcspn(wanted, WF_DIGITS);
    bool is_versioned = false;
    *newest = NULL;
    WF_EACH (version, provider->versions) {
        if (version->library)
            continue;
        if (wf_equal(version->name, wanted))
            return true;
        is_versioned = true;
        if (strncmp(version->name, wanted, family) == 0 && wf_is_digit(version->name[family]) &&
            (!*newest || wf_natural_compare(version->name, *newest) > 0))
            *newest = wf_copy(s, version->name);
    }
    return !is_versioned;
}

/* Returns whether all were found. */
static bool judge_versions(wf_scope *s, linker *self, const wf_object *object)
{
    bool all_found = true;
    WF_EACH (version, object->elf.versions) {
        if (!version->library || version->weak)
            continue;
        const wf_object *provider = wf_loader_find(&self->process, version->library);
        const char *newest;
        if (!provider || defines_version(s, &newest, &provider->elf, version->name))
            continue;
        all_found = false;
        /* glibc is judged elsewhere, against the host's, which may be a profile's. */
        if (wf_starts_with(version->name, "GLIBC_"))
            continue;
        bool is_cxx = wf_starts_with(version->library, "libstdc++");
        wf_refuse(s, &self->result->verdict, is_cxx ? WF_CODE_LIBSTDCXX : WF_CODE_LIBRARY,
                  "%s needs %s, and %s has %s%s", name_of(object), version->name, provider->path,
                  newest ? "only up to " : "none", wf_either(newest, ""));
    }
    return all_found;
}

typedef WF_LIST(wf_elf_symbol) symbols;

static bool must_resolve(const linker *self, const wf_elf_symbol *symbol)
{
    const char *name = symbol->name;
    return *name && !symbol->defined && !symbol->weak && !wf_starts_with(name, "Py") &&
           !wf_starts_with(name, "_Py") && !(self->lacks_driver && is_driver_symbol(name));
}

/* Searches one library at a time, so that only its tables are in memory. */
static void drop_defined(symbols *missing, const wf_objects *objects)
{
    WF_EACH (object, *objects) {
        if (!missing->count)
            return;
        WF_KEEP_IF(symbol, *missing,
                   !wf_elf_defines(&(*object)->elf, symbol->name,
                                   symbol->version ? symbol->version->name : NULL));
        if (!(*object)->library)
            wf_os_unpin((*object)->elf.file.data, (*object)->elf.file.size);
    }
}

static bool is_of_other_abi(const linker *self, const char *symbol)
{
    wf_maybe abi = wf_symbol_cxx11_abi(symbol), torch = self->torch->cxx11_abi;
    return wf_is_torch_symbol(symbol) && abi != WF_UNKNOWN && torch != WF_UNKNOWN && abi != torch;
}

static const char *likely_cause(wf_scope *s, const linker *self, const char *symbol)
{
    const wf_version *torch = self->torch->version;
    if (is_of_other_abi(self, symbol) && self->torch->cxx11_abi == WF_YES)
        return "it was built for the old C++ ABI, and this torch uses the C++11 one";
    if (is_of_other_abi(self, symbol))
        return "it was built for the C++11 ABI, and this torch uses the old one";
    if (wf_is_torch_symbol(symbol))
        return wf_format(s, "it was built for another torch than %s",
                         torch ? torch->text : "this one");
    if (wf_starts_with(symbol, "cuda") || wf_starts_with(symbol, "__cuda"))
        return "it was built with a newer CUDA than this torch's runtime";
    return "no library that it links defines that";
}

static void judge_symbols(wf_scope *s, linker *self, const wf_object *object)
{
    const char *shown = NULL;
    symbols missing = {0};
    for (size_t i = 0; i < object->elf.symbol_count; i++) {
        wf_elf_symbol symbol = wf_elf_symbol_at(&object->elf, i);
        if (must_resolve(self, &symbol))
            WF_PUSH(s, &missing, symbol);
    }
    drop_defined(&missing, &self->closure);
    drop_defined(&missing, &self->process.global);
    WF_EACH (symbol, missing)
        if (!shown || (is_of_other_abi(self, symbol->name) && !is_of_other_abi(self, shown)))
            shown = symbol->name;
    if (shown)
        wf_refuse(s, &self->result->verdict, WF_CODE_SYMBOL, "%s needs the symbol `%.300s`%s: %s",
                  name_of(object), demangled(s, shown),
                  missing.count > 1 ? wf_format(s, " and %zu more", missing.count - 1) : "",
                  likely_cause(s, self, shown));
}

wf_link_result wf_link_objects(wf_scope *s, const wf_loader *process, const wf_library *library,
                               const wf_torch *torch)
{
    wf_link_result result = {.loads = true};
    linker self = {.process = *process, .root = library, .torch = torch, .result = &result};
    self.closure = wf_loader_open(s, &self.process, library->path, false);
    wf_objects fresh = {.items = self.process.loaded.items + process->loaded.count,
                        .count = self.process.loaded.count - process->loaded.count};

    /* With a library or version missing, its symbols would only repeat that. */
    bool is_complete = self.closure.count > 0;
    WF_EACH (object, fresh) {
        is_complete &= judge_libraries(s, &self, *object);
        is_complete &= judge_versions(s, &self, *object);
        if ((*object)->library && (*object)->library != library)
            WF_PUSH(s, &result.brought, (*object)->path);
    }
    WF_EACH (object, fresh)
        if (is_complete && (*object)->library)
            judge_symbols(s, &self, *object);
    if (!is_complete)
        wf_verdict_skip(s, &result.verdict, WF_CODE_SYMBOL,
                        "a library that it needs is missing or old");
    result.loads &= is_complete && wf_fits(&result.verdict);
    return result;
}
