#include "binary/link.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <dlfcn.h>

/* The demangler's time and stack grow steeply with the length of a crafted name. */
enum { LONGEST_SYMBOL = 512 };

typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

/* A C++ symbol as its source spells it; unchanged if the machine has no libstdc++ to ask. */
static const char *demangled(wf_scope *s, const char *symbol)
{
    if (!wf_starts_with(symbol, "_Z") || strlen(symbol) > LONGEST_SYMBOL)
        return symbol;
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NODELETE);
    demangler *demangle = NULL;
    if (library) {
        *(void **)&demangle = dlsym(library, "__cxa_demangle");
        dlclose(library);
    }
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
    const wf_torch *torch;
    wf_link_result *result;
    bool lacks_driver;
} linker;

/* The container runtime mounts these, so an image build does not have them. */
static bool is_driver_library(const char *name)
{
    return wf_equal(name, "libcuda.so.1") || wf_equal(name, "libnvidia-ml.so.1");
}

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
        if (is_driver_library(*name)) {
            self->lacks_driver = true;
            wf_verdict_skip(s, verdict, WF_CODE_DRIVER,
                            wf_format(s, "%s is not here to ask", *name));
            continue;
        }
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

/* Whether it defines the version, or none at all. Sets the newest that it has of that family. */
static bool offers(wf_scope *s, const char **newest, const wf_elf *provider, const char *wanted)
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
            (!*newest || strverscmp(version->name, *newest) > 0))
            *newest = wf_copy(s, version->name);
    }
    return !is_versioned;
}

/* Returns whether all were found. */
static bool judge_versions(wf_scope *s, linker *self, const wf_object *object)
{
    bool all_found = true;
    WF_EACH (version, object->elf.versions) {
        const wf_object *provider = version->library && !version->weak
                                        ? wf_loader_find(&self->process, version->library)
                                        : NULL;
        const char *newest;
        if (!provider || offers(s, &newest, &provider->elf, version->name))
            continue;
        all_found = false;
        /* That is judged against the host's glibc, which may be a profile's. */
        if (wf_starts_with(version->name, "GLIBC_"))
            continue;
        wf_refuse(s, &self->result->verdict,
                  wf_starts_with(version->library, "libstdc++") ? WF_CODE_LIBSTDCXX
                                                                : WF_CODE_LIBRARY,
                  "%s needs %s, and %s has %s%s", name_of(object), version->name, provider->path,
                  newest ? "only up to " : "none", newest ? newest : "");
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

/* One library at a time, so that only its tables are in memory. */
static void drop_defined(symbols *missing, const wf_objects *objects)
{
    WF_EACH (object, *objects) {
        if (!missing->count)
            return;
        WF_KEEP_IF(symbol, *missing,
                   !wf_elf_defines(&(*object)->elf, symbol->name,
                                   symbol->version ? symbol->version->name : NULL));
        if (!(*object)->library)
            wf_file_unpin((*object)->elf.file);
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
    if (is_of_other_abi(self, symbol))
        return self->torch->cxx11_abi == WF_YES
                   ? "it was built for the old C++ ABI, and this torch uses the C++11 one"
                   : "it was built for the C++11 ABI, and this torch uses the old one";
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
    size_t count = missing.count;
    WF_EACH (symbol, missing)
        if (!shown || (is_of_other_abi(self, symbol->name) && !is_of_other_abi(self, shown)))
            shown = symbol->name;
    if (shown)
        wf_refuse(s, &self->result->verdict, WF_CODE_SYMBOL, "%s needs the symbol `%.300s`%s: %s",
                  name_of(object), demangled(s, shown),
                  count > 1 ? wf_format(s, " and %zu more", count - 1) : "",
                  likely_cause(s, self, shown));
}

wf_link_result wf_link(wf_scope *s, const wf_loader *process, const wf_library *library,
                       const wf_torch *torch)
{
    wf_link_result result = {.loads = true};
    linker self = {.process = *process, .torch = torch, .result = &result};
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
