#include "catalog/index_draft.h"

#include "base/file.h"
#include "base/path.h"
#include "net/url.h"

int wf_index_draft_open(wf_scope *s, wf_index_draft *draft, const char *path)
{
    const cJSON *old, *files = NULL;
    *draft = (wf_index_draft){.path = path, .document = wf_json_new_document(s)};
    if (wf_exists(path)) {
        WF_TRY(wf_json_load(s, &old, path));
        WF_TRY(wf_about(s, path, wf_json_read_objects(s, &files, old, "files")));
        if (!files && !wf_json_get(old, "packages"))
            return wf_fail(s, WHEELFIT_USAGE, "%s is there and is not an index", path);
        /* It was parsed for us alone. */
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
    return wf_starts_with(url, "file:///")
               ? wf_path_relative(s, url + strlen("file://"), own + strlen("file://"))
               : url;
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
