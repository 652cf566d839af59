#include "wheel/cache.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/units.h"
#include "net/url.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

/* How long a URL with no published hash is taken to hold the same bytes, without asking. */
enum { URL_TRUST_SECONDS = 24 * 3600 };

static const char *archive_path(wf_scope *s, const wf_store *store, const char *sha256)
{
    return wf_store_path(s, store, "archives", sha256);
}

static bool is_intact(wf_scope *s, const char *path, const char *sha256)
{
    const char *actual;
    return wf_is_file(path) && wf_sha256_file(s, &actual, path) == WHEELFIT_OK &&
           wf_equal(actual, sha256);
}

static int check_download(wf_scope *s, const wf_candidate *candidate, const char *path,
                          const char *sha256)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return wf_fail_errno(s, "cannot read %s", path);
    uint64_t size = (uint64_t)status.st_size;
    if (wf_equal(candidate->sha256, sha256))
        return WHEELFIT_OK;
    if (candidate->size && size != candidate->size)
        return wf_fail(s, WHEELFIT_INVALID,
                       "%s %s: it has %" PRIu64 " bytes, and its index says %" PRIu64,
                       candidate->url, size < candidate->size ? "is truncated" : "is too long",
                       size, candidate->size);
    if (candidate->sha256)
        return wf_fail(s, WHEELFIT_INVALID, "%s has the wrong hash: expected SHA-256 %s, got %s",
                       candidate->url, candidate->sha256, sha256);
    return WHEELFIT_OK;
}

static void remember_url(wf_scope *s, const wf_store *store, const char *url, const char *sha256,
                         const char *etag)
{
    wf_json note = wf_json_new_document(s);
    wf_json_add_text(note, "sha256", sha256);
    wf_json_add_known(note, "etag", etag);
    wf_json_add_count(note, "time", (uint64_t)time(NULL));
    wf_store_remember(note, store, "urls", url);
}

int wf_fetch_archive(wf_scope *s, wf_archive *archive, wf_net *net, const wf_store *store,
                     const wf_candidate *candidate)
{
    WF_SCOPE(scratch, s);
    const cJSON *note = wf_store_recall(scratch, store, "urls", candidate->url);
    const char *known =
        candidate->sha256 ? candidate->sha256 : wf_sha256_parse(s, wf_json_text(note, "sha256"));
    *archive = (wf_archive){known ? archive_path(s, store, known) : NULL, known};
    bool cached = known && is_intact(scratch, archive->path, known);
    if (cached && candidate->sha256)
        return WHEELFIT_OK;

    const char *workspace;
    WF_TRY(wf_store_workspace(scratch, &workspace, store));
    wf_request request = {
        .url = candidate->url,
        .etag = cached ? wf_json_text(note, "etag") : NULL,
        .limit = candidate->size,
        .save_as = wf_path_join(scratch, workspace, "download"),
        .label = candidate->file.name,
    };
    if (!request.etag && !wf_url_local_path(scratch, candidate->url))
        wf_note(s, "Downloading %s%s", candidate->filename,
                candidate->size ? wf_format(s, " (%s)", wf_size_text(s, candidate->size)) : "");
    wf_response response;
    WF_TRY(wf_net_get(s, &response, net, &request));
    if (!cached || response.outcome != WF_UNCHANGED) {
        WF_TRY(check_download(s, candidate, request.save_as, response.sha256));
        *archive = (wf_archive){archive_path(s, store, response.sha256), response.sha256};
        WF_TRY(wf_file_move(s, archive->path, request.save_as));
    }
    if (!candidate->sha256)
        remember_url(scratch, store, candidate->url, archive->sha256,
                     response.etag ? response.etag : request.etag);
    return WHEELFIT_OK;
}

static const char *stamp_of(wf_scope *s, const char *folder, const char *path)
{
    return wf_file_stamp(s, wf_path_join(s, folder, path));
}

static int save_entry(wf_scope *s, const char *entry, const wf_wheel *wheel)
{
    wf_json document = wf_json_new_document(s);
    wf_json_add_text(document, "dist_info", wheel->dist_info);
    wf_json files = wf_json_add_array(document, "files");
    WF_EACH (file, wheel->files) {
        wf_json item = wf_json_add_object(files, NULL);
        wf_json_add_text(item, "path", file->path);
        wf_json_add_text(item, "hash", file->hash);
        wf_json_add_count(item, "size", file->size);
        wf_json_add_text(item, "stamp", stamp_of(s, wheel->folder, file->path));
    }
    return wf_json_save(document, wf_path_join(s, entry, "entry.json"));
}

/* Installed files are often hard links to these, so an edit there shows up here. */
static bool load_entry(wf_scope *s, wf_wheel *wheel, const wf_store *store, const char *sha256)
{
    WF_SCOPE(scratch, s);
    const char *entry = wf_store_path(s, store, "wheels", sha256);
    const cJSON *document = wf_json_peek(s, wf_path_join(s, entry, "entry.json"));
    *wheel = (wf_wheel){.sha256 = sha256,
                        .folder = wf_path_join(s, entry, "files"),
                        .dist_info = wf_json_text(document, "dist_info")};
    WF_JSON_EACH (item, wf_json_get(document, "files")) {
        wf_wheel_file file = {wf_json_text(item, "path"), wf_json_text(item, "hash"),
                              wf_json_count(item, "size")};
        if (!file.path || !file.hash || !wf_path_is_confined(file.path) ||
            !wf_equal(wf_json_text(item, "stamp"), stamp_of(scratch, wheel->folder, file.path)))
            return false;
        WF_PUSH(s, &wheel->files, file);
    }
    return wheel->dist_info && wheel->files.count;
}

static int unpack_entry(wf_scope *s, wf_wheel *wheel, const wf_store *store,
                        const wf_archive *archive, bool rehash)
{
    WF_SCOPE(scratch, s);
    const char *workspace, *entry = wf_store_path(s, store, "wheels", archive->sha256);
    wf_wheel unpacked;
    WF_TRY(wf_store_workspace(scratch, &workspace, store));
    WF_TRY(wf_wheel_unpack(scratch, &unpacked, archive->path,
                           wf_path_join(scratch, workspace, "files"), rehash));
    WF_TRY(save_entry(scratch, workspace, &unpacked));

    /* Another process may have made the entry meanwhile, and be using it. */
    WF_TRY(wf_file_lock(scratch, wf_store_path(scratch, store, "wheels", ".lock"), "the cache"));
    if (load_entry(s, wheel, store, archive->sha256))
        return WHEELFIT_OK;
    wf_remove(entry);
    WF_TRY(wf_store_publish(scratch, entry, workspace));
    if (!load_entry(s, wheel, store, archive->sha256))
        return wf_fail(s, WHEELFIT_FAILED, "cannot replace the damaged cache entry %s", entry);
    return WHEELFIT_OK;
}

int wf_fetch_wheel(wf_scope *s, wf_wheel *wheel, wf_net *net, const wf_store *store,
                   const wf_candidate *candidate)
{
    if (!candidate->sha256 || !load_entry(s, wheel, store, candidate->sha256)) {
        wf_archive archive;
        WF_TRY(wf_fetch_archive(s, &archive, net, store, candidate));
        if (!load_entry(s, wheel, store, archive.sha256))
            WF_TRY(wf_about(s, candidate->filename,
                            unpack_entry(s, wheel, store, &archive, !candidate->sha256)));
    }
    return wf_about(s, candidate->filename, wf_wheel_check_identity(s, wheel, &candidate->file));
}

int wf_admit_archive(wf_scope *s, wf_candidate *local, const wf_store *store)
{
    const char *path = wf_url_local_path(s, local->url);
    WF_TRY(wf_sha256_file(s, &local->sha256, path));
    const char *archive = archive_path(s, store, local->sha256);
    WF_TRY(wf_folder_make(s, wf_path_parent(s, archive)));
    return wf_exists(archive) ? WHEELFIT_OK : wf_file_share(s, archive, path);
}

bool wf_recall_wheel(wf_scope *s, wf_wheel *wheel, const wf_store *store,
                     const wf_candidate *candidate)
{
    const char *sha256 = candidate->sha256;
    if (!sha256 && !wf_url_local_path(s, candidate->url)) {
        const cJSON *note = wf_store_recall(s, store, "urls", candidate->url);
        if (wf_json_count(note, "time") + URL_TRUST_SECONDS > (uint64_t)time(NULL))
            sha256 = wf_sha256_parse(s, wf_json_text(note, "sha256"));
    }
    return sha256 && load_entry(s, wheel, store, sha256);
}
