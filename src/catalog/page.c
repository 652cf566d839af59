/* Telling pages apart, and the two kinds that are JSON. */
#include "base/unicode.h"
#include "catalog/listing.h"

static bool is_truthy(const cJSON *value)
{
    return value && !cJSON_IsFalse(value) && !cJSON_IsNull(value);
}

static wf_candidate *add_entry(wf_scope *s, wf_listing *listing, const char *base,
                               const cJSON *entry, const char *key)
{
    const char *link = wf_json_text(entry, key);
    if (!link)
        wf_listing_skip(s, listing, "it has no URL", NULL);
    wf_candidate *file = link ? wf_listing_add(s, listing, base, link) : NULL;
    if (file)
        file->size = wf_json_count(entry, "size");
    return file;
}

static void list_pep691(wf_scope *s, wf_listing *listing, const char *base, const cJSON *files)
{
    WF_JSON_EACH (entry, files) {
        wf_candidate *file = add_entry(s, listing, base, entry, "url");
        if (!file)
            continue;
        const char *reason = wf_json_text(entry, "yanked");
        file->needs.python = wf_specifier_parse(s, wf_json_text(entry, "requires-python"));
        if (is_truthy(wf_json_get(entry, "yanked")))
            wf_listing_set_yanked(s, file, reason ? reason : "");
        file->has_metadata_file = is_truthy(wf_json_get(entry, "core-metadata")) ||
                                  is_truthy(wf_json_get(entry, "dist-info-metadata"));
        wf_listing_set_hash(s, listing, file, wf_json_text(wf_json_get(entry, "hashes"), "sha256"));
    }
}

static void list_release(wf_scope *s, wf_listing *listing, const char *base, const cJSON *release)
{
    WF_JSON_EACH (
        asset, is_truthy(wf_json_get(release, "draft")) ? NULL : wf_json_get(release, "assets")) {
        wf_candidate *file = add_entry(s, listing, base, asset, "browser_download_url");
        if (file)
            wf_listing_set_hash(s, listing, file,
                                wf_after(wf_json_text(asset, "digest"), "sha256:"));
    }
}

/* An empty index page is plain, and a sign-in page is not. */
static bool asks_for_login(const char *page)
{
    static const char *const signs[] = {"<form",  "<script",     "refresh",     "sign in",
                                        "log in", "authenticat", "unauthorized"};
    if (strstr(page, ".whl") || strstr(page, ".tar.gz") || strstr(page, "Links for"))
        return false;
    for (size_t i = 0; i < WF_COUNT(signs); i++)
        if (strcasestr(page, signs[i]))
            return true;
    return false;
}

/* By content, since some servers send one form whatever was asked for or declared. */
int wf_list_page(wf_scope *s, wf_listing *listing, const char *base, wf_bytes page)
{
    WF_SCOPE(scratch, s);
    const char *text = wf_decode_text(scratch, page);
    const cJSON *document;
    text = text ? text : page.data;
    if (!wf_is_one_of(text[strspn(text, WF_SPACES)], "[{")) {
        size_t before = listing->found.count;
        wf_list_html(s, listing, base, text);
        return listing->found.count == before && asks_for_login(text)
                   ? wf_fail(s, WHEELFIT_NETWORK, "%s is a login page, not a list of files", base)
                   : WHEELFIT_OK;
    }
    if (wf_json_parse(scratch, &document, page) != WHEELFIT_OK)
        return wf_about(s, base, WHEELFIT_NETWORK);
    if (cJSON_IsArray(document))
        WF_JSON_EACH (release, document)
            list_release(s, listing, base, release);
    else if (wf_json_get(document, "assets"))
        list_release(s, listing, base, document);
    else if (wf_json_get(document, "files"))
        list_pep691(s, listing, base, wf_json_get(document, "files"));
    else
        return wf_fail(s, WHEELFIT_NETWORK, "%s is JSON, but no list of files", base);
    return WHEELFIT_OK;
}
