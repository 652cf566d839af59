#include "binary/gpu_code.h"

#include "base/file.h"

#include <unistd.h>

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
    char suffix = (char)(flags & FLAG_ARCH_SPECIFIC ? 'a' : flags & FLAG_FAMILY ? 'f' : 0);
    wf_target target =
        wf_target_cuda(s, kind == KIND_PTX ? WF_PTX : WF_CUBIN, wf_u32_at(header, 28), suffix);
    if (kind == KIND_PTX)
        target.driver = cuda_of_ptx(s, wf_u16_at(header, 26), wf_u16_at(header, 24));
    if (flags & FLAG_ZSTD)
        target.driver = wf_version_newer(target.driver, wf_version_of(s, 12, 4));
    wf_targets_add(s, targets, target);
}

/* The bytes from `offset`, up to `end` or as many as the room holds. */
static wf_bytes peek(char room[SHORTEST_ENTRY_HEADER], const wf_section *section, uint64_t offset,
                     uint64_t end)
{
    wf_bytes bytes = wf_bytes_slice(section->bytes, offset,
                                    WF_MIN(end - offset, (uint64_t)SHORTEST_ENTRY_HEADER));
    bool is_read = section->fd >= 0 &&
                   pread(section->fd, room, bytes.size, (off_t)(section->offset + offset)) ==
                       (ssize_t)bytes.size;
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
        /* Such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". */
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
            wf_file_unpin(whole.bytes);
        section = wf_bytes_from(section, end);
    }
    return WHEELFIT_OK;
}
