#include "catalog/json_index.h"

#include "base/file.h"
#include "base/units.h"
#include "catalog/feed.h"
#include "net/url.h"

/* A signature stays good for ever, so a server could hold back a fix by serving an old index. */
static int refuse_if_older(wf_scope *s, const wf_store *store, const char *url,
                           const wf_signer *signer, const cJSON *index)
{
    const char *subject = wf_format(s, "%s %s", signer->key_id, url);
    const cJSON *seen = wf_store_recall(s, store, WF_SEEN_AREA, subject);
    const struct {
        const char *key;
        uint64_t time;
    } marks[] = {{"signed", signer->time}, {"generated", wf_json_count(index, "generated")}};
    wf_json note = wf_json_new_document(s);
    for (size_t i = 0; i < WF_COUNT(marks); i++) {
        uint64_t newest = wf_json_count(seen, marks[i].key);
        if (marks[i].time && marks[i].time < newest)
            return wf_fail(s, WHEELFIT_INVALID,
                           "it is older than one already seen: it was %s %s earlier", marks[i].key,
                           wf_duration_text(s, (double)(newest - marks[i].time)));
        wf_json_add_count(note, marks[i].key, WF_MAX(newest, marks[i].time));
    }
    if (!marks[0].time && !marks[1].time &&
        (wf_json_count(seen, "signed") || wf_json_count(seen, "generated")))
        return wf_fail(s, WHEELFIT_INVALID,
                       "it has no date, and may be older than one already seen");
    wf_store_remember(note, store, WF_SEEN_AREA, subject);
    return WHEELFIT_OK;
}

static int fetch_signature(wf_scope *s, wf_fetched_page *signature, wf_net *net,
                           const wf_store *store, const char *url)
{
    const char *path = wf_copy_until(s, url, "?");
    wf_request request = {.url = wf_format(s, "%s.minisig%s", path, url + strlen(path)),
                          .limit = WF_SIGNATURE_LIMIT,
                          .may_be_missing = true,
                          .may_be_forbidden = true};
    if (!wf_net_is_offline(net, url))
        wf_net_name(net, request.url);
    WF_TRY(wf_page_fetch(s, signature, net, store, request));
    if (signature->response.outcome == WF_MISSING)
        return wf_fail(s, WHEELFIT_INVALID, "it must be signed, and there is no %s", request.url);
    return WHEELFIT_OK;
}

static int read_index(wf_scope *s, wf_listing *listing, wf_recipes *recipes, const char *url,
                      const wf_response *page, const wf_public_keys *keys, const wf_store *store)
{
    WF_SCOPE(scratch, s);
    wf_signer signer;
    wf_fetched_page signature = {0};
    const cJSON *index;
    if (keys->count) {
        WF_TRY(fetch_signature(scratch, &signature, listing->net, store, url));
        WF_TRY(
            wf_signature_verify(scratch, &signer, page->body, signature.response.body.data, keys));
    }
    WF_TRY(wf_response_blame(s, page, wf_json_parse_document(scratch, &index, page->body)));
    if (keys->count)
        WF_TRY(refuse_if_older(scratch, store, url, &signer, index));

    bool has_recipes = recipes && wf_json_first(wf_json_get(index, "packages"));
    if (has_recipes && !keys->count && !wf_url_local_path(s, page->url)) {
        wf_warn(s,
                "ignoring the recipes in %s: recipes run code, so they must be in a local file or "
                "a signed index",
                url);
        has_recipes = false;
    }
    /* Recipes point into the document, and files do not. */
    if (has_recipes)
        WF_TRY(wf_json_parse_document(s, &index, page->body));
    WF_TRY(wf_list_json_index(s, listing, has_recipes ? recipes : NULL, page->url, index));
    wf_page_accept(scratch, &signature);
    return WHEELFIT_OK;
}

int wf_named_index_read(wf_scope *s, wf_listing *listing, wf_recipes *recipes, const char *url,
                        const wf_public_keys *keys, const wf_store *store)
{
    WF_SCOPE(scratch, s);
    wf_fetched_page page;
    const char *path = wf_url_local_path(s, url),
               *subject = wf_format(s, "the index %s", path ? path : url);
    int status = wf_page_fetch(scratch, &page, listing->net, store,
                               (wf_request){.url = url, .limit = WF_JSON_LIMIT});
    if (status == WHEELFIT_OK)
        status =
            wf_about(s, subject, read_index(s, listing, recipes, url, &page.response, keys, store));
    /* uv's --index names a package index, whose address usually ends like this. */
    if (status != WHEELFIT_OK && (wf_ends_with(url, "simple") || wf_ends_with(url, "simple/")))
        wf_add_hint(s, "--index takes wheelfit's JSON index; for one like PyPI, use --index-url or "
                       "--extra-index-url");
    WF_TRY(status);
    wf_page_accept(scratch, &page);
    /* The tree of a large index is many small blocks, which malloc would keep. */
    if (page.response.body.size > 4 * WF_MIB)
        wf_os_trim_memory();
    wf_listing_warn(s, listing, subject);
    return WHEELFIT_OK;
}

int wf_index_draft_open(wf_scope *s, wf_index_draft *draft, const char *path)
{
    const cJSON *old, *files = NULL;
    *draft = (wf_index_draft){.path = path, .document = wf_json_new_document(s)};
    if (wf_exists(path)) {
        WF_TRY(wf_json_load(s, &old, path));
        WF_TRY(wf_about(s, path, wf_json_read_objects(s, &files, old, "files")));
        if (!files && !wf_json_get(old, "packages"))
            return wf_fail(s, WHEELFIT_USAGE, "%s is there and is not an index", path);
        /* Nothing else uses the parsed document, so it can be changed in place. */
        draft->document.node = (cJSON *)old;
    }
    if (!files)
        cJSON_DeleteItemFromObjectCaseSensitive(draft->document.node, "files");
    draft->files =
        files ? (wf_json){s, (cJSON *)files} : wf_json_add_array(draft->document, "files");
    return WHEELFIT_OK;
}

const char *wf_index_draft_link(wf_scope *s, const wf_index_draft *draft, const char *url)
{
    const char *own = wf_url_from_location(s, wf_path_parent(s, draft->path));
    if (!wf_starts_with(url, "file:///"))
        return url;
    return wf_path_relative(s, url + strlen("file://"), own + strlen("file://"));
}

const cJSON *wf_index_draft_find(const wf_index_draft *draft, const char *link)
{
    WF_JSON_EACH (entry, draft->files.node)
        if (wf_equal(wf_json_text(entry, "url"), link))
            return entry;
    return NULL;
}

void wf_index_draft_put(wf_index_draft *draft, const wf_index_entry *entry)
{
    const char *link = wf_index_draft_link(draft->files.scope, draft, entry->url);
    cJSON *old = (cJSON *)wf_index_draft_find(draft, link);
    if (old)
        cJSON_Delete(cJSON_DetachItemViaPointer(draft->files.node, old));
    wf_json object = wf_json_add_object(draft->files, NULL);
    wf_json_add_text(object, "url", link);
    wf_json_add_text(object, "sha256", entry->sha256);
    wf_json_add_count(object, "size", entry->size);
    if (entry->needs)
        wf_needs_write(wf_json_add_object(object, "needs"), entry->needs);
}

void wf_index_draft_keep_only(wf_index_draft *draft, const wf_strings *sorted_links)
{
    for (cJSON *entry = draft->files.node->child, *next; entry; entry = next) {
        const char *link = wf_json_text(entry, "url");
        next = entry->next;
        if (!link || !WF_FIND(*sorted_links, &link, wf_by_string))
            cJSON_Delete(cJSON_DetachItemViaPointer(draft->files.node, entry));
    }
}
