#include "binary/library.h"

#include "base/file.h"

static bool is_shared_object_name(const char *path)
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

static bool is_dll_name(const char *path)
{
    const char *name = wf_path_name(path), *suffix = strrchr(name, '.');
    return suffix && !wf_starts_with(name, "._") &&
           (wf_equal_any_case(suffix, ".pyd") || wf_equal_any_case(suffix, ".dll"));
}

wf_name_test *wf_library_names_of(const char *os)
{
    return wf_equal(os, "windows") ? is_dll_name : is_shared_object_name;
}

bool wf_is_library_name(const char *path)
{
    return wf_library_names_of(WF_THIS_SYSTEM)(path);
}

const char *wf_python_abi_of(wf_scope *s, const char *path)
{
    if (wf_ends_with(path, ".pyd"))
        return wf_capture(s, wf_path_name(path), "\\.(cp3[0-9]+t?)-");
    const char *tag = wf_after(wf_path_name(path), ".cpython-");
    return tag ? wf_format(s, "cp%s", wf_copy_until(s, tag, "-.")) : NULL;
}

bool wf_is_torch_symbol(const char *name)
{
    if (wf_starts_with(name, "_Z"))
        return WF_CONTAINS(name, "N3c10", "NK3c10", "N2at", "NK2at", "N5torch", "NK5torch",
                           "N6caffe2", "NK6caffe2", "N4c10d");
    return WF_MATCHES(name, "aoti_torch_*", "torch_*", "THP*");
}

wf_maybe wf_symbol_cxx11_abi(const char *name)
{
    if (strstr(name, "St7__cxx11") || strstr(name, "B5cxx11"))
        return WF_YES;
    /* "Ss" is the old std::string. These spellings cannot be part of an identifier's. */
    return strstr(name, "RKSs") || wf_ends_with(name, "ESs") ? WF_NO : WF_UNKNOWN;
}

static bool elf_links_torch(const wf_elf *elf)
{
    return WF_ANY(name, elf->needed,
                  WF_MATCHES(*name, "libtorch.so", "libtorch_*.so", "libc10.so", "libc10_*.so"));
}

bool wf_is_torch_dll(wf_scope *s, const char *name)
{
    return WF_MATCHES(wf_lower(s, name), "torch.dll", "torch_*.dll", "c10.dll", "c10_*.dll");
}

static bool pe_links_torch(wf_scope *s, const wf_pe *pe)
{
    return WF_ANY(import, pe->imports, wf_is_torch_dll(s, import->library));
}

wf_maybe wf_file_links_torch(wf_scope *s, const char *path)
{
    WF_SCOPE(scratch, s);
    wf_elf elf;
    wf_pe pe;
    if (is_dll_name(path))
        return wf_pe_open(scratch, &pe, path) ? WF_UNKNOWN
                                              : wf_maybe_of(pe_links_torch(scratch, &pe));
    return wf_elf_open(scratch, &elf, path) ? WF_UNKNOWN : wf_maybe_of(elf_links_torch(&elf));
}

bool wf_library_defines(const wf_library *library, const char *symbol)
{
    return wf_equal(library->os, "windows") ? wf_pe_exports(&library->pe, symbol)
                                            : wf_elf_defines(&library->elf, symbol, NULL);
}

bool wf_library_is_module(wf_scope *s, const wf_library *library)
{
    const char *stem = wf_copy_until(s, wf_path_name(library->name), ".");
    return wf_library_defines(library, wf_format(s, "PyInit_%s", stem));
}

bool wf_library_may_lack(const wf_library *root, const wf_library *asker, const char *name)
{
    return root->varying.count && asker && wf_strings_have(&asker->varying, name);
}

static void read_versions(wf_scope *s, wf_needs *needs, const wf_elf *elf)
{
    WF_EACH (version, elf->versions) {
        /* This version marks packed relocations, which came with glibc 2.36. */
        const char *name =
            wf_equal(version->name, "GLIBC_ABI_DT_RELR") ? "GLIBC_2.36" : version->name;
        const wf_version **newest = NULL;
        if (wf_skip(&name, "GLIBC_"))
            newest = &needs->glibc;
        else if (wf_skip(&name, "GLIBCXX_"))
            newest = &needs->glibcxx;
        else if (wf_skip(&name, "CXXABI_"))
            newest = &needs->cxxabi;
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

/* The name has the major version. Until CUDA 11 it had the minor too, as in cudart64_110.dll. */
static void read_dll_stack(wf_scope *s, wf_stack *stack, const char *needed)
{
    const char *name = wf_lower(s, needed);
    if (wf_starts_with(name, "cudart64_")) {
        const char *major = wf_capture(s, name, "^cudart64_(1[0-9]|[2-9])");
        *stack = (wf_stack){WF_STACK_CUDA, wf_version_parse(s, major)};
    } else if (!stack->version && WF_MATCHES(name, "cublas64_1[1-9].dll")) {
        /* A DLL that has the runtime inside it may still import cuBLAS, which is numbered alike. */
        const char *major = wf_capture(s, name, "_([0-9]+)");
        *stack = (wf_stack){WF_STACK_CUDA, wf_version_parse(s, major)};
    } else if (wf_starts_with(name, "amdhip64")) {
        const char *major = wf_capture(s, name, "^amdhip64_([0-9]+)");
        *stack = (wf_stack){WF_STACK_ROCM, wf_version_parse(s, major)};
    } else if (stack->kind == WF_STACK_UNKNOWN && wf_equal(name, "c10_cuda.dll")) {
        stack->kind = WF_STACK_CUDA;
    } else if (stack->kind == WF_STACK_UNKNOWN && wf_equal(name, "c10_hip.dll")) {
        stack->kind = WF_STACK_ROCM;
    }
}

static bool find_section(wf_section *section, const wf_library *library, wf_bytes file,
                         const char *name)
{
    bool is_found = wf_equal(library->os, "windows")
                        ? wf_pe_section(&section->bytes, file, name)
                        : wf_elf_section(&library->elf, &section->bytes, name);
    section->offset =
        is_found && section->bytes.size ? (uint64_t)(section->bytes.data - file.data) : 0;
    return is_found;
}

static int read_gpu_code(wf_scope *s, wf_library *library, wf_bytes file)
{
    WF_SCOPE(opened, s);
    wf_needs *needs = &library->needs;
    wf_section section = {.fd = -1};
    wf_stack_kind kind = WF_STACK_UNKNOWN;
    needs->gpu_code_known = true;
    if (library->file)
        WF_TRY(wf_file_open(opened, &section.fd, library->file, WF_OPEN_READ));
    if (find_section(&section, library, file, ".nv_fatbin")) {
        kind = WF_STACK_CUDA;
        WF_TRY(wf_fatbin_read(s, needs, section));
    }
    if (find_section(&section, library, file, ".hip_fatbin")) {
        kind = WF_STACK_ROCM;
        WF_TRY(wf_bundle_read(s, needs, section));
    }
    if (needs->stack.kind == WF_STACK_UNKNOWN)
        needs->stack.kind = kind;
    return WHEELFIT_OK;
}

static int read_elf(wf_scope *s, wf_library *library, wf_bytes content)
{
    const wf_elf *elf = &library->elf;
    WF_TRY(wf_elf_parse(s, &library->elf, content));
    library->os = "linux";
    library->needed = elf->needed;
    library->links_torch = elf_links_torch(elf);
    library->needs = (wf_needs){.arch = elf->arch, .cxx11_abi = read_cxx11_abi(elf)};
    read_versions(s, &library->needs, elf);
    WF_EACH (needed, library->needed)
        read_stack(s, &library->needs.stack, *needed);
    return WHEELFIT_OK;
}

static int read_pe(wf_scope *s, wf_library *library, wf_bytes content)
{
    const wf_pe *pe = &library->pe;
    WF_TRY(wf_pe_parse(s, &library->pe, content));
    library->os = "windows";
    library->needed = WF_TEXTS(s, import, pe->imports, import->library);
    library->links_torch = pe_links_torch(s, pe);
    library->needs = (wf_needs){.arch = pe->arch};
    WF_EACH (needed, library->needed) {
        read_dll_stack(s, &library->needs.stack, *needed);
        /* python3.dll, with no minor version, is the stable ABI's, and serves every Python. */
        const char *python = wf_capture(s, wf_lower(s, *needed), "^python(3[0-9]+t?)\\.dll$");
        if (python)
            library->python_abi = wf_format(s, "cp%s", python);
    }
    return WHEELFIT_OK;
}

int wf_library_read(wf_scope *s, wf_library *library, wf_bytes content)
{
    bool is_pe = wf_is_pe(content) || (is_dll_name(library->name) && !wf_is_elf(content));
    library->python_abi = wf_python_abi_of(s, library->name);
    WF_TRY(is_pe ? read_pe(s, library, content) : read_elf(s, library, content));
    return read_gpu_code(s, library, content);
}

static bool is_only_text(const wf_library *library, wf_bytes content)
{
    return content.size && !wf_is_elf(content) &&
           !WF_MATCHES(library->name, "*.cpython-*", "*.pyd") &&
           !memchr(content.data, '\0', content.size) && *content.data != '\x7f' &&
           wf_is_utf8(content);
}

int wf_libraries_read(wf_scope *s, wf_libraries *libraries)
{
    wf_libraries kept = {0};
    WF_EACH (library, *libraries) {
        wf_scope *mapped = wf_scope_open(s);
        wf_bytes content;
        WF_TRY(wf_file_map(mapped, &content, library->file));
        if (is_only_text(library, content))
            continue;
        WF_TRY(wf_about(s, library->name, wf_library_read(s, library, content)));
        /* Only what is read of an ELF file points into it. */
        if (wf_is_elf(content))
            wf_os_unpin(content.data, content.size);
        else
            wf_scope_close(mapped);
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
        all.arch = wf_either(all.arch, own->arch);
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
    /* Hidden code may serve the GPU, so the code that is visible proves nothing. */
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
        wf_json_add_texts(item, "needed", &library->needed);
        wf_needs_write(wf_json_add_object(item, "needs"), &library->needs);
        wf_write_maybe(item, "loads", library->loads);
    }
}

enum { CONTAINER_HEADER = 16, SHORTEST_ENTRY_HEADER = 48, ALIGNMENT = 8 };
enum { KIND_PTX = 1, KIND_CUBIN = 2 };
enum { FLAG_ZSTD = 0x8000, FLAG_ARCH_SPECIFIC = 0x100000, FLAG_FAMILY = 0x200000 };

static const uint32_t FATBIN_MAGIC = 0xBA55ED50;

static int damaged(wf_scope *s, const char *what, const char *how)
{
    return wf_fail(s, WHEELFIT_INVALID, "its %s is damaged: %s", what, how);
}

/* PTX needs a driver as new as the toolkit that wrote it. */
static const wf_version *cuda_of_ptx(wf_scope *s, unsigned major, unsigned minor)
{
    if (major < 7)
        return NULL;
    /* ISA 8.5 served both CUDA 12.5 and 12.6. */
    return wf_version_of(s, major + 4, minor + (major == 8 && minor > 5));
}

static void add_entry(wf_scope *s, wf_targets *targets, wf_bytes header)
{
    unsigned kind = wf_u16_at(header, 0);
    uint64_t flags = wf_u64_at(header, 40);
    if (kind != KIND_PTX && kind != KIND_CUBIN)
        return;
    char suffix = flags & FLAG_FAMILY ? 'f' : '\0';
    if (flags & FLAG_ARCH_SPECIFIC)
        suffix = 'a';
    wf_target target =
        wf_target_cuda(s, kind == KIND_PTX ? WF_PTX : WF_CUBIN, wf_u32_at(header, 28), suffix);
    if (kind == KIND_PTX)
        target.driver = cuda_of_ptx(s, wf_u16_at(header, 26), wf_u16_at(header, 24));
    if (flags & FLAG_ZSTD)
        target.driver = wf_version_newer(target.driver, wf_version_of(s, 12, 4));
    wf_targets_add(s, targets, target);
}

/* Reads the bytes from `offset`, up to `end` or as many as `room` holds. */
static wf_bytes peek(char room[SHORTEST_ENTRY_HEADER], const wf_section *section, uint64_t offset,
                     uint64_t end)
{
    wf_bytes bytes = wf_bytes_slice(section->bytes, offset,
                                    WF_MIN(end - offset, (uint64_t)SHORTEST_ENTRY_HEADER));
    bool is_read =
        section->fd >= 0 && wf_os_read_at(section->fd, room, bytes.size, section->offset + offset);
    return is_read ? (wf_bytes){room, bytes.size} : bytes;
}

static int read_container(wf_scope *s, wf_needs *needs, const wf_section *section, uint64_t offset,
                          uint64_t end)
{
    wf_gpu_code code = {.units = 1};
    while (offset < end) {
        char room[SHORTEST_ENTRY_HEADER];
        wf_bytes header = peek(room, section, offset, end);
        uint64_t header_size = wf_u32_at(header, 4), payload_size = wf_u64_at(header, 8);
        if (header_size < SHORTEST_ENTRY_HEADER || header_size > end - offset ||
            payload_size > end - offset - header_size)
            return damaged(s, "CUDA fatbin", "an entry runs past its container");
        if (wf_u32_at(header, 28) > 999)
            return damaged(s, "CUDA fatbin", "an entry names no GPU");
        add_entry(s, &code.targets, header);
        offset += header_size + payload_size;
    }
    wf_needs_add_code(s, needs, &code);
    return WHEELFIT_OK;
}

int wf_fatbin_read(wf_scope *s, wf_needs *needs, wf_section section)
{
    for (uint64_t offset = 0; offset < section.bytes.size;) {
        char room[SHORTEST_ENTRY_HEADER];
        wf_bytes header = peek(room, &section, offset, section.bytes.size);
        if (!wf_number_at(header, 0, WF_MIN(header.size, ALIGNMENT))) {
            offset += ALIGNMENT;
            continue;
        }
        uint64_t header_size = wf_u16_at(header, 6), size = wf_u64_at(header, 8),
                 start = offset + header_size;
        if (wf_u32_at(header, 0) != FATBIN_MAGIC || header_size < CONTAINER_HEADER)
            return damaged(s, "CUDA fatbin", "a container has no header");
        if (!wf_bytes_hold(section.bytes, start, size))
            return damaged(s, "CUDA fatbin", "a container runs past its section");
        WF_TRY(read_container(s, needs, &section, start, start + size));
        offset += (header_size + size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    return WHEELFIT_OK;
}

static const char bundle_magic[] = "__CLANG_OFFLOAD_BUNDLE__", compressed_magic[] = "CCOB";

enum { COUNT_AT = sizeof bundle_magic - 1, FIRST_ENTRY_AT = COUNT_AT + 8, ENTRY_HEADER = 24 };

static int read_bundle(wf_scope *s, uint64_t *end, wf_needs *needs, wf_bytes bundle)
{
    wf_gpu_code code = {.units = 1};
    uint64_t at = FIRST_ENTRY_AT;
    if (bundle.size < at)
        return damaged(s, "HIP bundle", "it ends inside its header");
    *end = at;
    for (uint64_t left = wf_u64_at(bundle, COUNT_AT); left > 0; left--) {
        uint64_t offset = wf_u64_at(bundle, at), size = wf_u64_at(bundle, at + 8);
        uint64_t id_size = wf_u64_at(bundle, at + 16);
        if (!wf_bytes_hold(bundle, at + ENTRY_HEADER, id_size) ||
            !wf_bytes_hold(bundle, offset, size))
            return damaged(s, "HIP bundle", "an entry runs past its section");
        /* An id looks like "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". */
        const char *id = wf_copy_bytes(s, bundle.data + at + ENTRY_HEADER, id_size);
        const char *processor = strstr(id, "-gfx");
        wf_target target;
        if (processor && wf_target_parse(s, &target, processor + 1))
            wf_targets_add(s, &code.targets, target);
        else if (!wf_starts_with(id, "host-"))
            needs->gpu_code_known = false;
        at += ENTRY_HEADER + id_size;
        *end = WF_MAX(*end, WF_MAX(at, offset + size));
    }
    wf_needs_add_code(s, needs, &code);
    return WHEELFIT_OK;
}

int wf_bundle_read(wf_scope *s, wf_needs *needs, wf_section whole)
{
    wf_bytes section = whole.bytes;
    /* An empty section means that the code is kept in files of its own. */
    needs->gpu_code_known &= section.size > 0;
    while (section.size) {
        uint64_t end = 1;
        if (wf_bytes_start_with(section, compressed_magic)) {
            needs->gpu_code_known = false;
            break;
        }
        if (wf_bytes_start_with(section, bundle_magic))
            WF_TRY(read_bundle(s, &end, needs, section));
        else if (*section.data)
            return damaged(s, "HIP bundle", "a bundle has no header");
        if (whole.fd >= 0 && end > 1)
            wf_os_unpin(whole.bytes.data, whole.bytes.size);
        section = wf_bytes_from(section, end);
    }
    return WHEELFIT_OK;
}
