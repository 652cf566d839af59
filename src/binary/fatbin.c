/* The format is undocumented; docs/binaries.md has the layout as nvcc 12.8 to 13.0 write it. */
#include "binary/gpu_code.h"

enum { CONTAINER_HEADER = 16, SHORTEST_ENTRY_HEADER = 48, ALIGNMENT = 8 };
enum { KIND_PTX = 1, KIND_CUBIN = 2 };
enum { FLAG_ZSTD = 0x8000, FLAG_ARCH_SPECIFIC = 0x100000, FLAG_FAMILY = 0x200000 };

static const uint32_t MAGIC = 0xBA55ED50;

static int damaged(wf_scope *s, const char *how)
{
    return wf_fail(s, WHEELFIT_INVALID, "its CUDA fatbin is damaged: %s", how);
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

static int read_container(wf_scope *s, wf_needs *needs, wf_bytes entries)
{
    wf_gpu_code code = {.units = 1};
    while (entries.size) {
        uint64_t header_size = wf_u32_at(entries, 4), payload_size = wf_u64_at(entries, 8);
        if (header_size < SHORTEST_ENTRY_HEADER ||
            !wf_bytes_hold(entries, header_size, payload_size))
            return damaged(s, "an entry runs past its container");
        if (wf_u32_at(entries, 28) > 999)
            return damaged(s, "an entry names no GPU");
        add_entry(s, &code.targets, entries);
        entries = wf_bytes_from(entries, header_size + payload_size);
    }
    wf_needs_add_code(s, needs, &code);
    return WHEELFIT_OK;
}

int wf_fatbin_read(wf_scope *s, wf_needs *needs, wf_bytes section)
{
    for (uint64_t offset = 0; offset < section.size;) {
        wf_bytes rest = wf_bytes_from(section, offset);
        if (!wf_number_at(rest, 0, WF_MIN(rest.size, ALIGNMENT))) {
            offset += ALIGNMENT;
            continue;
        }
        uint64_t header_size = wf_u16_at(rest, 6), size = wf_u64_at(rest, 8);
        if (wf_u32_at(rest, 0) != MAGIC || header_size < CONTAINER_HEADER)
            return damaged(s, "a container has no header");
        if (!wf_bytes_hold(rest, header_size, size))
            return damaged(s, "a container runs past its section");
        WF_TRY(read_container(s, needs, wf_bytes_slice(rest, header_size, size)));
        offset += (header_size + size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    return WHEELFIT_OK;
}
