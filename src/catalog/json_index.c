#include "catalog/json_index.h"

#include "base/file.h"
#include "base/units.h"
#include "catalog/feed.h"
#include "net/url.h"

#include <inttypes.h>
#include <malloc.h>
#include <openssl/evp.h>

enum { SIGNATURE_SIZE = 64 };

struct signature {
    unsigned char algorithm[2], id[8], value[SIGNATURE_SIZE];
};

/* Whether the text is the base64 of exactly `size` bytes. */
static bool decode(wf_scope *s, void *bytes, size_t size, const char *text)
{
    size_t length = (size + 2) / 3 * 4;
    unsigned char *padded = wf_alloc(s, length);
    text = wf_trim(s, text);
    if (strlen(text) != length ||
        EVP_DecodeBlock(padded, (const unsigned char *)text, (int)length) < (int)size)
        return false;
    memcpy(bytes, padded, size);
    return true;
}

bool wf_public_key_parse(wf_scope *s, wf_public_key *key, const char *text)
{
    return decode(s, key, sizeof *key, wf_last_lines(s, text, 1)) &&
           memcmp(key->algorithm, "Ed", 2) == 0;
}

static bool is_signed(const wf_public_key *key, const unsigned char *signature, const void *message,
                      size_t size)
{
    EVP_PKEY *public =
        EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, key->key, sizeof key->key);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool holds = public && context &&
                 EVP_DigestVerifyInit(context, NULL, NULL, NULL, public) == 1 &&
                 EVP_DigestVerify(context, signature, SIGNATURE_SIZE, message, size) == 1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(public);
    return holds;
}

/* "ED" signs the content's BLAKE2b hash, and the older "Ed" the content itself. */
static bool signs_content(const wf_public_key *key, const struct signature *signature,
                          wf_bytes content)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size;
    if (memcmp(signature->algorithm, "Ed", 2) == 0)
        return is_signed(key, signature->value, content.data, content.size);
    return memcmp(signature->algorithm, "ED", 2) == 0 &&
           EVP_Digest(content.data, content.size, digest, &size, EVP_blake2b512(), NULL) &&
           is_signed(key, signature->value, digest, size);
}

int wf_signature_verify(wf_scope *s, wf_signer *signer, wf_bytes content, const char *text,
                        const wf_public_keys *keys)
{
    wf_strings lines = wf_split(s, text, "\r\n");
    struct signature signature;
    unsigned char over_comment[SIGNATURE_SIZE];
    const char *comment = lines.count == 4 ? lines.items[2] : "";
    if (!wf_skip(&comment, "trusted comment: ") ||
        !decode(s, &signature, sizeof signature, lines.items[1]) ||
        !decode(s, over_comment, sizeof over_comment, lines.items[3]))
        return wf_fail(s, WHEELFIT_INVALID, "its signature is not in minisign's form");

    wf_bytes id = {(const char *)signature.id, sizeof signature.id};
    *signer = (wf_signer){.key_id = wf_format(s, "%" PRIX64, wf_u64_at(id, 0))};
    wf_buffer commented = {0};
    wf_append_bytes(s, &commented, signature.value, sizeof signature.value);
    wf_append(s, &commented, comment);
    WF_EACH (key, *keys) {
        if (memcmp(key->id, signature.id, sizeof key->id) != 0)
            continue;
        if (!signs_content(key, &signature, content) ||
            !is_signed(key, over_comment, commented.data, commented.size))
            return wf_fail(s, WHEELFIT_INVALID, "it does not match its signature");
        if (wf_skip(&comment, "timestamp:"))
            wf_skip_number(&comment, &signer->time);
        return WHEELFIT_OK;
    }
    return wf_fail(s, WHEELFIT_INVALID, "it is signed with the key %s, which is not the one given",
                   signer->key_id);
}

#define SIGNATURE_LIMIT (64 * WF_KIB)

int wf_public_keys_read(wf_scope *s, wf_public_keys *keys, const wf_strings *texts)
{
    WF_EACH (text, *texts) {
        wf_public_key key;
        wf_bytes file = {"", 0};
        if (wf_is_file(*text))
            wf_file_read(s, &file, *text, SIGNATURE_LIMIT);
        const char *content = file.size ? wf_decode_text(s, file) : *text;
        if (!content || !wf_public_key_parse(s, &key, content))
            return wf_fail(s, WHEELFIT_USAGE,
                           "`%.24s` is neither a minisign public key nor a file that holds one",
                           *text);
        WF_PUSH(s, keys, key);
    }
    return WHEELFIT_OK;
}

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
                          .limit = SIGNATURE_LIMIT,
                          .may_be_missing = true,
                          .may_be_forbidden = true};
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
    WF_TRY(wf_page_fetch(scratch, &page, listing->net, store,
                         (wf_request){.url = url, .limit = WF_JSON_LIMIT}));
    WF_TRY(wf_about(s, subject, read_index(s, listing, recipes, url, &page.response, keys, store)));
    wf_page_accept(scratch, &page);
    /* The tree of a large index is many small blocks, which malloc would keep. */
    if (page.response.body.size > 4 * WF_MIB)
        malloc_trim(0);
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
