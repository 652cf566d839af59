/* PyTorch's own index, which has a channel for each CUDA version, ROCm version and the CPU. */
#include "artifact/torch.h"
#include "base/embedded.h"
#include "catalog/listing.h"

/* The builds for the CUDA versions that PyPI may lack. */
static int list_channels(wf_scope *s, wf_candidates *files, const wf_job *job)
{
    WF_JSON_EACH (cuda, wf_embedded_json(s, WF_TORCH_FACTS, "channels")) {
        wf_lookup lookup;
        wf_host host = job->host;
        host.torch.stack = (wf_stack){WF_STACK_CUDA, wf_version_parse(s, cuda->valuestring)};
        WF_TRY(wf_catalog_find(s, &lookup, wf_catalog_for_host(s, job->catalog, &host), "torch",
                               NULL));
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

static int list_channel(wf_scope *s, wf_candidates *files, wf_net *net, const char *channel)
{
    const char *index = wf_embedded_json(s, WF_TORCH_FACTS, "index")->valuestring;
    wf_listing listing = {.net = net, .name = "torch", .publisher = "pytorch"};
    wf_response page;
    /* PyTorch's server answers 403 for a page that is not there. */
    wf_request request = {.url = wf_format(s, "%s/%s/torch/", index, channel),
                          .limit = WF_JSON_LIMIT,
                          .may_be_missing = true,
                          .may_be_forbidden = true};
    WF_TRY(wf_net_get(s, &page, net, &request));
    if (page.outcome == WF_WHOLE)
        WF_TRY(wf_list_page(s, &listing, request.url, &page, false));
    /* A channel may list the builds of others too. */
    WF_KEEP_IF(file, listing.found,
               !(*file)->file.version->local ||
                   wf_starts_with((*file)->file.version->local, channel));
    *files = listing.found;
    return WHEELFIT_OK;
}

int wf_list_torches(wf_scope *s, wf_lookup *lookup, const wf_job *job, const char *place,
                    const wf_specifier *bound)
{
    if (wf_equal(place, WF_USERS_INDEXES))
        return wf_catalog_find(s, lookup, job->catalog, "torch", bound);
    if (wf_equal(place, WF_PYTORCHS_INDEX))
        return list_channels(s, &lookup->files, job);
    return list_channel(s, &lookup->files, job->net, place);
}
