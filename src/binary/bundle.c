/* Clang's offload bundles, in which hipcc keeps AMD GPU code. */
#include "base/file.h"
#include "binary/gpu_code.h"

static const char magic[] = "__CLANG_OFFLOAD_BUNDLE__", compressed_magic[] = "CCOB";

enum { COUNT_AT = sizeof magic - 1, FIRST_ENTRY_AT = COUNT_AT + 8, ENTRY_HEADER = 24 };

static int damaged(wf_scope *s, const char *how)
{
    return wf_fail(s, WHEELFIT_INVALID, "its HIP bundle is damaged: %s", how);
}

static int read_bundle(wf_scope *s, uint64_t *end, wf_needs *needs, wf_bytes bundle)
{
    wf_gpu_code code = {.units = 1};
    uint64_t at = FIRST_ENTRY_AT;
    if (bundle.size < at)
        return damaged(s, "it ends inside its header");
    *end = at;
    for (uint64_t left = wf_u64_at(bundle, COUNT_AT); left > 0; left--) {
        uint64_t offset = wf_u64_at(bundle, at), size = wf_u64_at(bundle, at + 8);
        uint64_t id_size = wf_u64_at(bundle, at + 16);
        if (!wf_bytes_hold(bundle, at + ENTRY_HEADER, id_size) ||
            !wf_bytes_hold(bundle, offset, size))
            return damaged(s, "an entry runs past its section");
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
        if (wf_bytes_start_with(section, magic))
            WF_TRY(read_bundle(s, &end, needs, section));
        else if (*section.data)
            return damaged(s, "a bundle has no header");
        if (whole.fd >= 0 && end > 1)
            wf_file_unpin(whole.bytes);
        section = wf_bytes_from(section, end);
    }
    return WHEELFIT_OK;
}
