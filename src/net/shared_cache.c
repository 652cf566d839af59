#include "net/shared_cache.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/minisign.h"
#include "base/process.h"
#include "base/units.h"
#include "net/s3.h"
#include "net/url.h"

#define VARIABLE "_WHEELFIT_SHARED_CACHE"

/* A server that gives less than SLOWEST bytes a second for PATIENCE seconds is not worth having. */
enum { PATIENCE = 3, SLOWEST = 32 << 10 };

struct wf_shared_cache {
    wf_shared_settings settings;
    const char *folder; /* or NULL */
    const char *url;
    bool is_s3;
    wf_aws_login aws;
    wf_net *net;
    wf_public_keys keys;
};

static int attach(wf_scope *s, wf_shared_cache **opened, const wf_shared_settings *settings)
{
    const char *location = settings->location;
    wf_shared_cache *cache =
        WF_MAKE(s, wf_shared_cache, *settings, .is_s3 = wf_starts_with(location, WF_S3_SCHEME),
                .aws = wf_s3_login());
    WF_TRY(wf_public_keys_read(s, &cache->keys, &settings->keys));
    WF_TRY(wf_net_open(s, &cache->net, &settings->net));
    if (cache->is_s3)
        WF_TRY(wf_s3_url(s, &cache->url, location, cache->aws.region, cache->aws.endpoint));
    else if (WF_MATCHES(location, "http://*", "https://*"))
        cache->url = wf_net_adopt(cache->net, location);
    else if (!(cache->folder = wf_url_local_path(s, wf_url_from_location(s, location))))
        return wf_fail(s, WHEELFIT_USAGE,
                       "--shared-cache takes a folder, or an http, https or s3 URL");
    *opened = cache->url && settings->net.offline ? NULL : cache;
    return WHEELFIT_OK;
}

static void add_place(wf_json document, const char *key, const char *path)
{
    if (path)
        wf_json_add_path(document, key, wf_path_absolute(document.scope, path));
}

static const char *settings_path(wf_scope *s, const wf_shared_settings *settings)
{
    return wf_path_join(s, settings->notes, "settings.json");
}

/* The shims read the settings from a file, since a password in a variable would reach logs. */
static int save(wf_scope *s, const wf_shared_settings *settings)
{
    wf_json document = wf_json_new_document(s);
    wf_json_add_path(document, "location", settings->location);
    wf_json_add_bool(document, "is_written", settings->is_written);
    add_place(document, "secret_key", settings->secret_key);
    wf_json_add_paths(document, "keys", &settings->keys);
    add_place(document, "notes", settings->notes);
    add_place(document, "ca_bundle", settings->net.ca_bundle);
    add_place(document, "client_cert", settings->net.client_cert);
    wf_json_add_known(document, "proxy", settings->net.proxy);
    wf_json_add_texts(document, "trusted_hosts", &settings->net.trusted_hosts);
    wf_json_add_paths(document, "mirrors", &settings->net.mirrors);
    wf_json_add_count(document, "timeout", settings->net.timeout);
    return wf_file_write(s, settings_path(s, settings), wf_bytes_of(wf_json_print(document)), 0600);
}

int wf_shared_cache_open(wf_scope *s, wf_shared_cache **cache, const wf_shared_settings *given)
{
    wf_shared_settings settings = *given;
    /* The shims run in other folders. */
    settings.keys =
        WF_TEXTS(s, key, given->keys, wf_is_file(*key) ? wf_path_absolute(s, *key) : *key);
    if (!strstr(settings.location, "://"))
        settings.location = wf_path_absolute(s, settings.location);
    const char *aws_bundle = wf_getenv("AWS_CA_BUNDLE");
    if (aws_bundle && wf_starts_with(settings.location, WF_S3_SCHEME) &&
        !(settings.net.ca_bundle = wf_path_real(s, aws_bundle)))
        return wf_fail(s, WHEELFIT_USAGE, "AWS_CA_BUNDLE: there is no file %s", aws_bundle);
    if (settings.secret_key) {
        const char *trial = wf_path_join(s, settings.notes, "trial"), *signature;
        settings.secret_key = wf_path_absolute(s, settings.secret_key);
        WF_TRY(wf_file_write_text(s, trial, ""));
        WF_TRY(wf_signature_make(s, &signature, trial, settings.secret_key));
    } else if (settings.is_written && settings.keys.count) {
        wf_set_error(s, "with --key, what is written to the shared cache must be signed");
        return wf_hint(s, WHEELFIT_USAGE, "name the secret key with --sign-key");
    }
    WF_TRY(save(s, &settings));
    WF_TRY(attach(s, cache, &settings));
    if (!*cache && settings.is_written)
        wf_warn(s, "nothing is written to the shared cache, since this run is offline");
    return WHEELFIT_OK;
}

const char *wf_shared_cache_variable(wf_scope *s, const wf_shared_cache *cache)
{
    return cache ? wf_format(s, VARIABLE "=%s", settings_path(s, &cache->settings)) : VARIABLE;
}

wf_shared_cache *wf_shared_cache_inherit(wf_scope *s)
{
    const cJSON *document = wf_getenv(VARIABLE) ? wf_json_peek(s, wf_getenv(VARIABLE)) : NULL;
    wf_shared_cache *cache = NULL;
    wf_shared_settings settings = {
        .location = wf_json_text(document, "location"),
        .is_written = wf_json_flag(document, "is_written"),
        .secret_key = wf_json_text(document, "secret_key"),
        .notes = wf_json_text(document, "notes"),
        .net = {.ca_bundle = wf_json_text(document, "ca_bundle"),
                .client_cert = wf_json_text(document, "client_cert"),
                .proxy = wf_json_text(document, "proxy"),
                .timeout = wf_json_count(document, "timeout")},
    };
    if (settings.location && !wf_json_read_texts(s, &settings.keys, document, "keys") &&
        !wf_json_read_texts(s, &settings.net.trusted_hosts, document, "trusted_hosts") &&
        !wf_json_read_texts(s, &settings.net.mirrors, document, "mirrors"))
        attach(s, &cache, &settings);
    return cache;
}

static const char DOWN[] = "down", UNWRITABLE[] = "unwritable", WARNED[] = "warned";

static bool is_noted(wf_scope *s, const wf_shared_cache *cache, const char *fault)
{
    return wf_exists(wf_path_join(s, cache->settings.notes, fault));
}

/* Records a fault, and returns true only in the first of all the processes to do so. */
static bool note(wf_scope *s, const wf_shared_cache *cache, const char *fault)
{
    return wf_os_make_folder(wf_path_join(s, cache->settings.notes, fault), 0777);
}

/*
 * Of the error that is set. `fault` is what holds for the rest of the run, or NULL. Only the first
 * is a warning, but whoever asked to write must also hear that this has failed. Returns false.
 */
static bool complain(wf_scope *s, const wf_shared_cache *cache, const char *fault)
{
    if (wf_scope_caller(s)->cancelled)
        return false;
    const char *outcome = "passing over an entry of the shared cache";
    if (fault == DOWN)
        outcome = "going on without the shared cache";
    else if (fault == UNWRITABLE)
        outcome = "writing no more to the shared cache";
    bool is_new_fault = fault && note(s, cache, fault);
    bool warns = note(s, cache, WARNED) || (is_new_fault && cache->settings.is_written);
    wf_emit(s, warns ? WHEELFIT_EVENT_WARNING : WHEELFIT_EVENT_DETAIL, "%s: %s", outcome,
            wf_error_message(s));
    return false;
}

static wf_request request_for(wf_scope *s, const wf_shared_cache *cache, const char *name)
{
    return (wf_request){.url = wf_path_join(s, cache->url, name),
                        .aws = cache->is_s3 ? &cache->aws : NULL,
                        .is_optional = true,
                        .patience = PATIENCE,
                        .slowest = SLOWEST};
}

/* A file that is missing is no failure, and leaves none at `path`. */
static int download(wf_scope *s, const wf_shared_cache *cache, const char *name, const char *path,
                    uint64_t limit)
{
    if (cache->url) {
        wf_request request = request_for(s, cache, name);
        wf_response response;
        request.may_be_missing = true;
        request.limit = limit;
        request.save_as = path;
        WF_TRY(wf_net_get(s, &response, cache->net, &request));
        if (response.outcome == WF_MISSING)
            wf_remove(path);
        return WHEELFIT_OK;
    }
    const char *stored = wf_path_join(s, cache->folder, name);
    if (!wf_is_folder(cache->folder) && !cache->settings.is_written)
        return wf_fail(s, WHEELFIT_NETWORK, "there is no folder %s", cache->folder);
    if (wf_file_size(stored) > limit)
        return wf_fail(s, WHEELFIT_INVALID, "%s is too large", stored);
    return wf_is_file(stored) && wf_file_copy(s, path, stored) ? WHEELFIT_INVALID : WHEELFIT_OK;
}

static int upload(wf_scope *s, const wf_shared_cache *cache, const char *name, const char *path)
{
    if (cache->folder) {
        const char *stored = wf_path_join(s, cache->folder, name);
        WF_TRY(wf_file_copy(s, stored, path));
        return wf_file_sync(s, stored);
    }
    wf_request request = request_for(s, cache, name);
    request.upload = path;
    /* A server is silent while it stores a large file. */
    request.patience += wf_file_size(path) / (50 * WF_MIB);
    return wf_net_get(s, &(wf_response){0}, cache->net, &request);
}

/* An entry is a line of JSON, and then any signature of that line. */
static int parse_entry(wf_scope *s, wf_shared_entry *entry, const wf_shared_cache *cache,
                       const char *name, const char *text)
{
    wf_bytes line = {text, strcspn(text, "\n")};
    const cJSON *document = wf_json_peek_text(s, wf_copy_until(s, text, "\n"));
    *entry = (wf_shared_entry){wf_json_text(document, "file"),
                               wf_sha256_parse(s, wf_json_text(document, "sha256")),
                               wf_json_count(document, "size")};
    if (!entry->sha256 || !entry->file || strchr(entry->file, '/') ||
        !wf_path_is_confined(entry->file) || !wf_equal(wf_json_text(document, "name"), name))
        return wf_fail(s, WHEELFIT_INVALID, "it is damaged");
    WF_TRY(wf_json_check_format(s, document));
    if (!cache->keys.count)
        return WHEELFIT_OK;
    const char *signature = wf_trim(s, text + line.size);
    return *signature ? wf_signature_verify(s, &(wf_signer){0}, line, signature, &cache->keys)
                      : wf_fail(s, WHEELFIT_INVALID, "it is not signed, and --key is set");
}

bool wf_shared_cache_look(wf_scope *s, wf_shared_entry *entry, wf_shared_cache *cache,
                          const char *name)
{
    const char *folder, *stored = wf_format(s, "%s.entry", name);
    if (!cache || is_noted(s, cache, DOWN) ||
        wf_folder_temporary(s, &folder, cache->settings.notes))
        return false;
    const char *path = wf_path_join(s, folder, "entry");
    int status = download(s, cache, stored, path, WF_SIGNATURE_LIMIT);
    if (status != WHEELFIT_OK)
        return complain(s, cache, status == WHEELFIT_INVALID ? NULL : DOWN);
    const char *text = wf_file_peek(s, path);
    return text && (wf_about(s, stored, parse_entry(s, entry, cache, name, text)) == WHEELFIT_OK ||
                    complain(s, cache, NULL));
}

bool wf_shared_cache_get(wf_scope *s, wf_shared_cache *cache, const wf_shared_entry *entry,
                         const char *path)
{
    WF_SCOPE(scratch, s);
    const char *folder, *sha256;
    if (wf_folder_temporary(scratch, &folder, cache->settings.notes) != WHEELFIT_OK)
        return false;
    const char *draft = wf_path_join(scratch, folder, "draft");
    int status = download(scratch, cache, entry->sha256, draft, WF_MAX(entry->size, 1));
    if (status != WHEELFIT_OK)
        return complain(s, cache, status == WHEELFIT_INVALID ? NULL : DOWN);
    /* Whoever prunes the cache may take a file and leave its entry. */
    if (wf_sha256_file(scratch, &sha256, draft) != WHEELFIT_OK)
        return false;
    if (wf_equal(sha256, entry->sha256))
        return wf_file_move(s, path, draft) == WHEELFIT_OK;
    wf_set_error(s, "%s is damaged", entry->file);
    return complain(s, cache, NULL);
}

bool wf_shared_cache_is_written(const wf_shared_cache *cache)
{
    return cache && cache->settings.is_written;
}

/* A proxy or a sign-in page may answer a write with success, so only reading it back can tell. */
static int confirm_file(wf_scope *s, const wf_shared_cache *cache, const wf_shared_entry *entry,
                        const char *draft)
{
    const char *sha256 = NULL;
    if (cache->folder)
        return WHEELFIT_OK;
    int status = download(s, cache, entry->sha256, draft, WF_MAX(entry->size, 1));
    WF_TRY(status == WHEELFIT_INVALID ? WHEELFIT_OK : status);
    if (status == WHEELFIT_OK && wf_exists(draft))
        WF_TRY(wf_sha256_file(s, &sha256, draft));
    if (wf_equal(sha256, entry->sha256))
        return WHEELFIT_OK;
    return wf_fail(s, WHEELFIT_NETWORK, "%s accepts %s, but does not give it back",
                   wf_url_without_tokens(s, cache->url), entry->file);
}

static int write_entry(wf_scope *s, const char *path, const wf_shared_cache *cache,
                       const char *name, const wf_shared_entry *entry)
{
    const char *signature = "";
    wf_json document = wf_json_new_document(s);
    wf_json_add_text(document, "name", name);
    wf_json_add_text(document, "file", entry->file);
    wf_json_add_text(document, "sha256", entry->sha256);
    wf_json_add_count(document, "size", entry->size);
    const char *line = wf_json_print_line(document);
    WF_TRY(wf_file_write_text(s, path, line));
    if (cache->settings.secret_key)
        WF_TRY(wf_signature_make(s, &signature, path, cache->settings.secret_key));
    return wf_file_write_text(s, path, wf_format(s, "%s\n%s", line, signature));
}

static int put(wf_scope *s, wf_shared_entry *entry, const wf_shared_cache *cache, const char *name,
               const char *path)
{
    const char *folder;
    *entry = (wf_shared_entry){wf_path_name(path), .size = wf_file_size(path)};
    WF_TRY(wf_sha256_file(s, &entry->sha256, path));
    WF_TRY(wf_folder_temporary(s, &folder, cache->settings.notes));
    const char *written = wf_path_join(s, folder, "entry");
    WF_TRY(write_entry(s, written, cache, name, entry));
    WF_TRY(upload(s, cache, entry->sha256, path));
    WF_TRY(confirm_file(s, cache, entry, wf_path_join(s, folder, "draft")));
    return upload(s, cache, wf_format(s, "%s.entry", name), written);
}

bool wf_shared_cache_put(wf_scope *s, wf_shared_cache *cache, const char *name, const char *path)
{
    WF_SCOPE(scratch, s);
    wf_shared_entry entry, found = {0};
    if (!wf_shared_cache_is_written(cache) || is_noted(s, cache, DOWN) ||
        is_noted(s, cache, UNWRITABLE))
        return false;
    if (put(scratch, &entry, cache, name, path) != WHEELFIT_OK)
        return complain(s, cache, UNWRITABLE);
    /* Another writer's entry may have taken the place of ours, and that is no fault. */
    if (wf_shared_cache_look(scratch, &found, cache, name))
        return wf_equal(found.sha256, entry.sha256);
    wf_set_error(s, "the entry for %s was accepted, but cannot be read back", entry.file);
    return complain(s, cache, NULL);
}
