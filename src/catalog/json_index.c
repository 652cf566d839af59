#include "base/hash.h"
#include "catalog/listing.h"
#include "net/url.h"

static int read_file(wf_scope *s, const wf_listing *listing, const char *base, const cJSON *entry)
{
    const char *link, *sha256 = NULL;
    const cJSON *needs;
    WF_TRY(wf_json_need_text(s, &link, entry, "url"));
    wf_candidate *file = wf_listing_add(s, listing, base, link);
    if (!file)
        return wf_fail(s, WHEELFIT_USAGE, "`%s` is not the URL of a wheel or an sdist",
                       wf_url_strip_credentials(s, NULL, link));
    WF_TRY(wf_json_read_text(s, &sha256, entry, "sha256"));
    if (sha256 && !(file->sha256 = wf_sha256_parse(s, sha256)))
        return wf_fail(s, WHEELFIT_USAGE, "\"sha256\" must be 64 hexadecimal digits");
    WF_TRY(wf_json_read_count(s, &file->size, entry, "size"));
    WF_TRY(wf_json_read_object(s, &needs, entry, "needs"));
    return wf_about(s, "needs", wf_needs_read(s, &file->needs, needs));
}

static int read_index(wf_scope *s, wf_recipes *recipes, const wf_listing *listing,
                      const wf_response *page)
{
    const cJSON *index, *files, *packages;
    WF_TRY(wf_json_parse_document(s, &index, page->body));
    WF_TRY(wf_json_read_objects(s, &files, index, "files"));
    WF_TRY(wf_json_read_objects(s, &packages, index, "packages"));
    if (!files && !packages)
        return wf_fail(s, WHEELFIT_USAGE, "it has neither \"files\" nor \"packages\"");

    size_t place = 0;
    WF_JSON_EACH (entry, files) {
        if (read_file(s, listing, page->url, entry) != WHEELFIT_OK)
            return wf_about(s, wf_format(s, "files[%zu]", place), WHEELFIT_USAGE);
        place++;
    }
    if (wf_json_first(packages) && !wf_url_local_path(s, page->url)) {
        wf_warn(s, "ignoring the recipes in %s: recipes run code, so they must be in a local file",
                page->url);
        return WHEELFIT_OK;
    }
    WF_JSON_EACH (recipe, packages)
        WF_TRY(wf_about(s, "packages", wf_recipes_add(s, recipes, recipe)));
    return WHEELFIT_OK;
}

int wf_list_json_index(wf_scope *s, wf_recipes *recipes, const wf_listing *listing, const char *url)
{
    wf_response page;
    WF_TRY(wf_net_get(s, &page, listing->net, &(wf_request){.url = url, .limit = WF_JSON_LIMIT}));
    const char *path = wf_url_local_path(s, url);
    return wf_about(s, wf_format(s, "the index %s", path ? path : url),
                    read_index(s, recipes, listing, &page));
}
