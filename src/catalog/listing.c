#include "catalog/listing.h"

#include "base/hash.h"
#include "net/url.h"

wf_candidate *wf_listing_add(wf_scope *s, const wf_listing *listing, const char *base,
                             const char *link)
{
    const char *url = wf_url_resolve(s, base, link);
    /* A server has no business naming files on this machine. */
    if (!url || (wf_starts_with(url, "file:") && !wf_starts_with(base, "file:")))
        return NULL;
    wf_candidate *candidate = WF_NEW(s, wf_candidate);
    candidate->filename = wf_url_filename(s, url);
    if (!wf_filename_parse(s, &candidate->file, candidate->filename) ||
        (listing->name && !wf_equal(candidate->file.name, listing->name)))
        return NULL;
    candidate->url = wf_net_adopt(listing->net, url);
    candidate->sha256 = wf_sha256_parse(s, wf_after(link, "#sha256="));
    candidate->publisher = listing->publisher;
    candidate->order = listing->order;
    WF_PUSH(s, listing->found, candidate);
    return candidate;
}
