#include "host/rocm.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/process.h"

static uint64_t property(wf_scope *s, const char *path, const char *name)
{
    const char *text = wf_file_peek(s, path);
    return text ? wf_number_after(wf_format(s, "\n%s", text), wf_format(s, "\n%s ", name)) : 0;
}

/* The kernel lists every GPU, so the runtime's variables are applied here. A UUID hides none. */
static wf_gpus visible(wf_scope *s, wf_gpus all, const char *variable)
{
    const char *list = getenv(variable);
    if (!list || strstr(list, "GPU-"))
        return all;
    wf_gpus chosen = {0};
    for (uint64_t index; wf_skip_number(&list, &index) && index < all.count; wf_skip(&list, ","))
        WF_PUSH(s, &chosen, all.items[index]);
    return chosen;
}

static const char *processor_name(wf_scope *s, uint64_t major, uint64_t minor, uint64_t stepping)
{
    return wf_format(s, "gfx%" PRIu64 "%" PRIx64 "%" PRIx64, major, minor, stepping);
}

/* What the runtime takes the GPU for, and so loads code for. A node's own variable comes first. */
static const char *processor_of(wf_scope *s, unsigned node, uint64_t version)
{
    const char *variable = wf_format(s, "HSA_OVERRIDE_GFX_VERSION_%u", node);
    if (!wf_getenv(variable))
        variable = "HSA_OVERRIDE_GFX_VERSION";
    const char *value = wf_getenv(variable), *at = value;
    uint64_t major, minor, stepping;
    if (at && wf_skip_number(&at, &major) && wf_skip(&at, ".") && wf_skip_number(&at, &minor) &&
        wf_skip(&at, ".") && wf_skip_number(&at, &stepping) && !*at)
        return processor_name(s, major, minor, stepping);
    if (value)
        wf_warn(s, "ignoring %s: `%s` is not a version such as 10.3.0", variable, value);
    return processor_name(s, version / 10000, version / 100 % 100, version % 100);
}

void wf_rocm_gpus_read(wf_scope *s, wf_host *host, const char *root)
{
    wf_gpus gpus = {0};
    const char *node;
    for (unsigned i = 0;
         wf_is_folder(node = wf_format(s, "%s/sys/class/kfd/kfd/topology/nodes/%u", root, i));
         i++) {
        /* A CPU's is 0, and a container cannot read that of a GPU it was not given. */
        uint64_t version = property(s, wf_format(s, "%s/properties", node), "gfx_target_version");
        wf_gpu gpu = {.name = "AMD GPU",
                      .memory = property(s, wf_format(s, "%s/mem_banks/0/properties", node),
                                         "size_in_bytes")};
        if (version && wf_target_parse(s, &gpu.target, processor_of(s, i, version)))
            WF_PUSH(s, &gpus, gpu);
    }
    gpus = visible(s, gpus, "ROCR_VISIBLE_DEVICES");
    if (getenv("HIP_VISIBLE_DEVICES") || host->torch.stack.kind == WF_STACK_ROCM)
        gpus =
            visible(s, gpus,
                    getenv("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES");
    WF_EACH (gpu, gpus)
        WF_PUSH(s, &host->gpus, *gpu);
}
