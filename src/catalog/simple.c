/* The sources that pip reads: simple indexes and find-links. */
#include "base/file.h"
#include "base/folder.h"
#include "base/hash.h"
#include "base/path.h"
#include "catalog/listing.h"
#include "net/url.h"

static const char accepted[] = "application/vnd.pypi.simple.v1+json, "
                               "application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";

static bool is_truthy(const cJSON *value)
{
    return value && !cJSON_IsFalse(value) && !cJSON_IsNull(value);
}

static int list_pep691(wf_scope *s, const wf_listing *listing, const wf_response *page)
{
    const cJSON *document;
    if (wf_json_parse(s, &document, page->body) != WHEELFIT_OK)
        return wf_about(s, page->url, WHEELFIT_NETWORK);
    WF_JSON_EACH (entry, wf_json_get(document, "files")) {
        const char *link = wf_json_text(entry, "url"), *reason = wf_json_text(entry, "yanked");
        wf_candidate *file = link ? wf_listing_add(s, listing, page->url, link) : NULL;
        if (!file)
            continue;
        const char *sha256 =
            wf_sha256_parse(s, wf_json_text(wf_json_get(entry, "hashes"), "sha256"));
        file->sha256 = sha256 ? sha256 : file->sha256;
        file->size = wf_json_count(entry, "size");
        file->needs.python = wf_specifier_parse(s, wf_json_text(entry, "requires-python"));
        if (is_truthy(wf_json_get(entry, "yanked")))
            file->yanked = reason ? reason : "";
        file->has_metadata_file = is_truthy(wf_json_get(entry, "core-metadata")) ||
                                  is_truthy(wf_json_get(entry, "dist-info-metadata"));
    }
    return WHEELFIT_OK;
}

static int list_page(wf_scope *s, const wf_listing *listing, const char *url, bool may_be_missing)
{
    wf_request request = {
        .url = url, .accept = accepted, .limit = WF_JSON_LIMIT, .may_be_missing = may_be_missing};
    wf_response page;
    WF_TRY(wf_net_get(s, &page, listing->net, &request));
    if (page.outcome == WF_MISSING)
        return WHEELFIT_OK;
    /* By content, since some servers send one form whatever was asked for or declared. */
    if (page.body.data[strspn(page.body.data, WF_SPACES)] == '{')
        return list_pep691(s, listing, &page);

    size_t before = listing->found->count;
    wf_list_html(s, listing, page.url, page.body.data);
    if (listing->found->count == before && strcasestr(page.body.data, "<form"))
        return wf_fail(s, WHEELFIT_NETWORK, "%s is a login page, not a list of files", url);
    return WHEELFIT_OK;
}

int wf_list_simple_index(wf_scope *s, const wf_listing *listing, const char *index_url)
{
    const char *url = wf_format(s, "%s/", wf_path_join(s, index_url, listing->name));
    return list_page(s, listing, url, true);
}

int wf_list_links(wf_scope *s, const wf_listing *listing, const char *url)
{
    const char *path = wf_url_local_path(s, url);
    if (wf_listing_add(s, listing, url, url) || wf_ends_with(url, ".whl"))
        return WHEELFIT_OK;
    if (!path || !wf_is_folder(path))
        return list_page(s, listing, url, path != NULL);
    wf_strings names = wf_folder_list(s, path);
    WF_EACH (name, names)
        wf_listing_add(s, listing, url, wf_url_from_location(s, wf_path_join(s, path, *name)));
    return WHEELFIT_OK;
}
