/* The assets of a repository's releases. */
#include "base/hash.h"
#include "base/process.h"
#include "catalog/listing.h"

enum { PAGE_LIMIT = 50 };

static void list_assets(wf_scope *s, const wf_listing *listing, const char *base,
                        const cJSON *release)
{
    WF_JSON_EACH (asset, wf_json_get(release, "assets")) {
        const char *link = wf_json_text(asset, "browser_download_url");
        wf_candidate *file = link ? wf_listing_add(s, listing, base, link) : NULL;
        if (file) {
            file->sha256 = wf_sha256_parse(s, wf_after(wf_json_text(asset, "digest"), "sha256:"));
            file->size = wf_json_count(asset, "size");
        }
    }
}

int wf_list_github_releases(wf_scope *s, const wf_listing *listing, const char *url)
{
    for (int number = 1; number <= PAGE_LIMIT; number++) {
        WF_SCOPE(scratch, s);
        /* Numbered here rather than taken from the Link header, which a mirror would not rewrite.
         */
        wf_request request = {
            .url = wf_format(scratch, "%s?per_page=100&page=%d", url, number),
            .accept = "application/vnd.github+json",
            .token = wf_getenv("GITHUB_TOKEN"),
            .limit = WF_JSON_LIMIT,
        };
        wf_response page;
        const cJSON *releases;
        WF_TRY(wf_net_get(scratch, &page, listing->net, &request));
        if (wf_json_parse(scratch, &releases, page.body) != WHEELFIT_OK)
            return wf_about(s, url, WHEELFIT_NETWORK);
        if (!cJSON_IsArray(releases))
            return wf_fail(s, WHEELFIT_NETWORK, "%s is not a list of releases", url);
        WF_JSON_EACH (release, releases)
            if (!cJSON_IsTrue(wf_json_get(release, "draft")))
                list_assets(s, listing, url, release);
        if (!wf_after(page.link, "rel=\"next\""))
            break;
    }
    return WHEELFIT_OK;
}
