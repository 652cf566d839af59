/* PyTorch's own index, which has a channel for each CUDA version, ROCm version and the CPU. */
#include "base/embedded.h"
#include "catalog/listing.h"
#include "execute/torch.h"

int wf_list_torch_channels(wf_scope *s, wf_candidates *files, wf_job *job)
{
    wf_torch own = job->host.torch;
    WF_JSON_EACH (cuda, wf_embedded_json(s, WF_TORCH_FACTS, "channels")) {
        wf_lookup lookup;
        job->host.torch.stack = (wf_stack){WF_STACK_CUDA, wf_version_parse(s, cuda->valuestring)};
        int status = wf_catalog_find(s, &lookup, job->catalog, "torch", NULL);
        job->host.torch = own;
        WF_TRY(status);
        if (lookup.unreachable.count) {
            wf_detail(s, "Passing over torch's other builds: %s",
                      lookup.unreachable.items[0]->message);
            break;
        }
        WF_EACH (file, lookup.files)
            if (wf_equal((*file)->publisher, "pytorch"))
                WF_PUSH(s, files, *file);
    }
    return WHEELFIT_OK;
}

wf_strings wf_backend_channels(wf_scope *s, const wf_job *job)
{
    const wf_host *host = &job->host;
    const cJSON *automatic = wf_embedded_json(s, WF_TORCH_FACTS, "uv_auto_backends");
    wf_strings channels = {0};
    if (!wf_equal(job->pip.torch_backend, "auto")) {
        WF_ADD(s, &channels, job->pip.torch_backend);
        return channels;
    }
    /* A GPU that the user names counts as one that uv detects. */
    if (host->driver.cuda || WF_ANY(gpu, host->gpus, gpu->target.kind != WF_GFX))
        wf_json_read_texts(s, &channels, automatic, "cuda");
    else if (host->gpus.count)
        wf_json_read_texts(s, &channels, automatic, "rocm");
    else
        WF_PUSH(s, &channels, "cpu");
    return channels;
}

int wf_list_backend_channel(wf_scope *s, wf_candidates *files, const wf_job *job,
                            const char *channel)
{
    const char *index = wf_embedded_json(s, WF_TORCH_FACTS, "index")->valuestring;
    wf_listing listing = {.net = job->net, .name = "torch", .publisher = "pytorch"};
    wf_response page;
    /* Its server says 403 of a page that is not there. */
    wf_request request = {.url = wf_format(s, "%s/%s/torch/", index, channel),
                          .limit = WF_JSON_LIMIT,
                          .may_be_missing = true,
                          .may_be_forbidden = true};
    WF_TRY(wf_net_get(s, &page, job->net, &request));
    if (page.outcome == WF_WHOLE)
        WF_TRY(wf_list_page(s, &listing, request.url, &page, false));
    /* A channel may list the builds of others too. */
    WF_KEEP_IF(file, listing.found,
               !(*file)->file.version->local ||
                   wf_starts_with((*file)->file.version->local, channel));
    *files = listing.found;
    return WHEELFIT_OK;
}
