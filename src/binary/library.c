#include "binary/library.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/path.h"
#include "base/unicode.h"
#include "binary/gpu_code.h"
#include "fit/fields.h"

bool wf_is_library_name(const char *path)
{
    const char *name = wf_path_name(path), *version = wf_after(name, ".so.");
    /* macOS leaves a file's attributes beside it under such a name. */
    if (wf_starts_with(name, "._"))
        return false;
    /* A version may end in letters, as in 1.0.2k; 1.debug is another kind of file. */
    const char *last = version ? strrchr(name, '.') + 1 : NULL;
    return wf_ends_with(name, ".so") ||
           (version && wf_is_digit(*last) && version + strspn(version, WF_DIGITS ".") > last);
}

bool wf_is_torch_symbol(const char *name)
{
    static const char *const namespaces[] = {"N3c10",   "NK3c10",   "N2at",     "NK2at",
                                             "N5torch", "NK5torch", "N6caffe2", "NK6caffe2",
                                             "N4c10d",  NULL};
    if (wf_starts_with(name, "_Z") && wf_contains_any(name, namespaces))
        return true;
    return wf_starts_with(name, "aoti_torch_") || wf_starts_with(name, "torch_") ||
           wf_starts_with(name, "THP");
}

wf_maybe wf_symbol_cxx11_abi(const char *name)
{
    if (strstr(name, "St7__cxx11") || strstr(name, "B5cxx11"))
        return WF_YES;
    /* "Ss" is the old std::string. These spellings cannot be part of an identifier's. */
    return strstr(name, "RKSs") || wf_ends_with(name, "ESs") ? WF_NO : WF_UNKNOWN;
}

bool wf_elf_links_torch(const wf_elf *elf)
{
    static const char *const names[] = {"libtorch.so", "libtorch_*.so", "libc10.so", "libc10_*.so",
                                        NULL};
    WF_EACH (name, elf->needed)
        if (wf_matches_any(*name, names))
            return true;
    return false;
}

static void read_versions(wf_scope *s, wf_needs *needs, const wf_elf *elf)
{
    WF_EACH (version, elf->versions) {
        /* The marker of packed relocations, which came with that release. */
        const char *name =
            wf_equal(version->name, "GLIBC_ABI_DT_RELR") ? "GLIBC_2.36" : version->name;
        const wf_version **newest = wf_skip(&name, "GLIBC_")     ? &needs->glibc
                                    : wf_skip(&name, "GLIBCXX_") ? &needs->glibcxx
                                    : wf_skip(&name, "CXXABI_")  ? &needs->cxxabi
                                                                 : NULL;
        if (newest && version->library && !version->weak)
            *newest = wf_version_newer(*newest, wf_version_parse(s, name));
    }
}

/* A runtime's soname gives the major version. Wheels that bundle one put a hash in its name. */
static void read_stack(wf_scope *s, wf_stack *stack, const char *needed)
{
    const wf_version *version = wf_version_parse_start(s, wf_after(needed, ".so."));
    if (version)
        version = wf_version_parse(s, wf_copy_while(s, version->text, WF_DIGITS));
    if (wf_starts_with(needed, "libcudart"))
        *stack = (wf_stack){WF_STACK_CUDA, version};
    else if (wf_starts_with(needed, "libamdhip64"))
        *stack = (wf_stack){WF_STACK_ROCM, version};
    else if (stack->kind == WF_STACK_UNKNOWN && wf_equal(needed, "libc10_cuda.so"))
        stack->kind = WF_STACK_CUDA;
    else if (stack->kind == WF_STACK_UNKNOWN && wf_equal(needed, "libc10_hip.so"))
        stack->kind = WF_STACK_ROCM;
}

static wf_maybe read_cxx11_abi(const wf_elf *elf)
{
    wf_maybe abi = WF_UNKNOWN;
    for (size_t i = 0; i < elf->symbol_count && abi != WF_YES; i++) {
        wf_elf_symbol symbol = wf_elf_symbol_at(elf, i);
        if (!symbol.defined && !symbol.weak && wf_is_torch_symbol(symbol.name))
            abi = WF_MAX(abi, wf_symbol_cxx11_abi(symbol.name));
    }
    return abi;
}

static bool find_section(wf_section *section, const wf_elf *elf, const char *name)
{
    bool is_found = wf_elf_section(elf, &section->bytes, name);
    section->offset =
        is_found && section->bytes.size ? (uint64_t)(section->bytes.data - elf->file.data) : 0;
    return is_found;
}

static int read_gpu_code(wf_scope *s, wf_needs *needs, const wf_elf *elf, const char *path)
{
    WF_SCOPE(opened, s);
    wf_section section = {.fd = -1};
    wf_stack_kind kind = WF_STACK_UNKNOWN;
    needs->gpu_code_known = true;
    if (path)
        WF_TRY(wf_open(opened, &section.fd, path, O_RDONLY, 0));
    if (find_section(&section, elf, ".nv_fatbin")) {
        kind = WF_STACK_CUDA;
        WF_TRY(wf_fatbin_read(s, needs, section));
    }
    if (find_section(&section, elf, ".hip_fatbin")) {
        kind = WF_STACK_ROCM;
        WF_TRY(wf_bundle_read(s, needs, section));
    }
    if (needs->stack.kind == WF_STACK_UNKNOWN)
        needs->stack.kind = kind;
    return WHEELFIT_OK;
}

int wf_library_read(wf_scope *s, wf_library *library, wf_bytes content)
{
    const wf_elf *elf = &library->elf;
    WF_TRY(wf_elf_parse(s, &library->elf, content));
    const char *tag = wf_after(wf_path_name(library->name), ".cpython-");
    library->python_abi = tag ? wf_format(s, "cp%s", wf_copy_until(s, tag, "-.")) : NULL;
    library->links_torch = wf_elf_links_torch(elf);
    library->needs = (wf_needs){.arch = elf->arch, .cxx11_abi = read_cxx11_abi(elf)};
    read_versions(s, &library->needs, elf);
    WF_EACH (needed, elf->needed)
        read_stack(s, &library->needs.stack, *needed);
    return read_gpu_code(s, &library->needs, elf, library->file);
}

static bool is_only_text(const wf_library *library, wf_bytes content)
{
    return content.size && !wf_is_elf(content) && !strstr(library->name, ".cpython-") &&
           !memchr(content.data, '\0', content.size) && *content.data != '\x7f' &&
           wf_is_utf8(content);
}

int wf_libraries_read(wf_scope *s, wf_libraries *libraries)
{
    wf_libraries kept = {0};
    WF_EACH (library, *libraries) {
        wf_bytes content;
        WF_TRY(wf_file_map(s, &content, library->file));
        if (is_only_text(library, content))
            continue;
        WF_TRY(wf_about(s, library->name, wf_library_read(s, library, content)));
        wf_file_unpin(content);
        WF_PUSH(s, &kept, *library);
    }
    WF_SORT(kept, wf_by_string);
    *libraries = kept;
    return WHEELFIT_OK;
}

wf_needs wf_libraries_needs(wf_scope *s, const wf_libraries *libraries)
{
    wf_needs all = {.gpu_code_known = libraries->count > 0};
    WF_EACH (library, *libraries) {
        const wf_needs *own = &library->needs;
        all.arch = all.arch ? all.arch : own->arch;
        all.glibc = wf_version_newer(all.glibc, own->glibc);
        all.glibcxx = wf_version_newer(all.glibcxx, own->glibcxx);
        all.cxxabi = wf_version_newer(all.cxxabi, own->cxxabi);
        all.cxx11_abi = WF_MAX(all.cxx11_abi, own->cxx11_abi);
        if (!all.stack.version && own->stack.kind != WF_STACK_UNKNOWN)
            all.stack = own->stack;
        all.gpu_code_known &= own->gpu_code_known;
        WF_EACH (code, own->gpu_code)
            wf_needs_add_code(s, &all, code);
    }
    /* What is hidden may serve the GPU, so what is not proves nothing. */
    if (!all.gpu_code_known)
        all.gpu_code.count = 0;
    return all;
}

void wf_libraries_write(wf_json object, const wf_libraries *libraries)
{
    wf_json array = wf_json_add_array(object, "libraries");
    WF_EACH (library, *libraries) {
        wf_json item = wf_json_add_object(array, NULL);
        wf_json_add_text(item, "path", library->name);
        wf_json_add_known(item, "python_abi", library->python_abi);
        wf_json_add_texts(item, "needed", &library->elf.needed);
        wf_needs_write(wf_json_add_object(item, "needs"), &library->needs);
        wf_write_maybe(item, "loads", library->loads);
    }
}
