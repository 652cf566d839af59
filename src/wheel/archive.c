#include "wheel/archive.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/units.h"
#include "net/download.h"
#include "net/url.h"

#include <inttypes.h>
#include <time.h>

/* How long a URL with no published hash is taken to hold the same bytes, without asking. */
enum { URL_TRUST_SECONDS = 24 * 3600 };
enum { MOST_STARTS = 4, HASH_STEP = 256 * 1024 };

/* One start of a download, with the threads that hash and follow it. */
typedef struct {
    wf_partial_file *partial;
    wf_follower *follower;
    char sha256[65];
} pipeline;

static const char *archive_path(wf_scope *s, const wf_store *store, const char *sha256)
{
    return wf_store_path(s, store, "archives", sha256);
}

static const char *partial_path(wf_scope *s, const wf_store *store, const wf_candidate *candidate)
{
    return wf_store_path(s, store, "partial", wf_key_of(s, candidate->url));
}

static bool is_intact(wf_scope *s, const char *path, const char *sha256)
{
    const char *actual;
    return wf_is_file(path) && wf_sha256_file(s, &actual, path) == WHEELFIT_OK &&
           wf_equal(actual, sha256);
}

static int hash_partial(wf_scope *s, void *context)
{
    pipeline *p = context;
    wf_hash *hash = wf_sha256_start(s);
    char *bytes = wf_alloc(s, HASH_STEP);
    uint64_t size;
    WF_TRY(wf_partial_file_size(s, &size, p->partial));
    for (uint64_t offset = 0; offset < size; offset += HASH_STEP) {
        size_t part = WF_MIN(size - offset, (uint64_t)HASH_STEP);
        WF_TRY(wf_partial_file_read(s, bytes, p->partial, offset, part));
        wf_hash_add(hash, bytes, part);
    }
    memcpy(p->sha256, wf_hash_hex(s, hash), sizeof p->sha256);
    return WHEELFIT_OK;
}

static int follow_partial(wf_scope *s, void *context)
{
    const pipeline *p = context;
    return p->follower->follow(s, p->follower->context, p->partial);
}

static int check_download(wf_scope *s, const wf_candidate *candidate, uint64_t size,
                          const char *sha256, bool is_unsized)
{
    if (wf_equal(candidate->sha256, sha256))
        return WHEELFIT_OK;
    if (candidate->size && size != candidate->size)
        return wf_fail(s, WHEELFIT_INVALID,
                       "%s %s: it has %" PRIu64 " bytes, and its index says %" PRIu64,
                       candidate->url, size < candidate->size ? "is truncated" : "is too long",
                       size, candidate->size);
    if (!candidate->sha256)
        return WHEELFIT_OK;
    const char *doubt =
        is_unsized && !candidate->size
            ? wf_format(s, "\nIt may be truncated: the server gave no length, and stopped after %s",
                        wf_size_text(s, size))
            : "";
    return wf_fail(s, WHEELFIT_INVALID, "%s has the wrong hash: expected SHA-256 %s, got %s%s",
                   candidate->url, candidate->sha256, sha256, doubt);
}

/* A wrong hash explains whatever the follower met, so it is reported first. */
static int run_pipeline(wf_scope *s, wf_download_result *result, const char **sha256,
                        wf_follower *follower, const wf_net *net, const wf_download_order *order,
                        const wf_candidate *candidate, const char *path)
{
    WF_SCOPE(work, s);
    wf_threads hasher = {0}, followers = {0};
    pipeline *p = WF_NEW(work, pipeline);
    p->follower = follower;
    WF_TRY(wf_partial_file_open(work, &p->partial, path));
    WF_TRY(wf_thread_start(work, &hasher, hash_partial, p));
    if (follower)
        WF_TRY(wf_thread_start(work, &followers, follow_partial, p));
    WF_TRY(wf_download(s, result, p->partial, net, order));
    if (result->is_unchanged)
        return WHEELFIT_OK;
    if (!wf_flush(p->partial->fd))
        return wf_fail_errno(s, "cannot write %s", path);
    WF_TRY(wf_threads_wait(work, &hasher));
    *sha256 = wf_copy(s, p->sha256);
    WF_TRY(check_download(s, candidate, p->partial->size, *sha256, result->is_unsized));
    int status = wf_about(s, candidate->filename, wf_threads_wait(work, &followers));
    if (follower)
        follower->has_followed = status == WHEELFIT_OK;
    /* Bytes with the published hash are worth keeping. The caller will meet that failure again. */
    return candidate->sha256 ? WHEELFIT_OK : status;
}

static int download(wf_scope *s, wf_download_result *result, const char **sha256,
                    wf_follower *follower, const wf_net *net, wf_download_order order,
                    const wf_candidate *candidate, const char *path)
{
    for (int start = 1;; start++) {
        *result = (wf_download_result){0};
        int status = run_pipeline(s, result, sha256, follower, net, &order, candidate, path);
        bool may_resume = !result->must_restart &&
                          (status == WHEELFIT_NETWORK || wf_scope_caller(s)->cancelled) &&
                          wf_file_size(path);
        if (status != WHEELFIT_OK && !may_resume)
            wf_download_discard(s, path);
        /* Pieces that make a bad file may be of two files, or from before a power cut. */
        bool may_mend = result->must_restart ||
                        (status == WHEELFIT_INVALID && result->is_pieced && !order.is_plain);
        if (status == WHEELFIT_OK || !may_mend || start == MOST_STARTS)
            return status;
        wf_detail(s, "%s; starting again", wf_error_message(s));
        order.is_plain = true;
    }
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

int wf_archive_claim(wf_scope *s, const wf_store *store, const wf_candidate *candidate)
{
    /* Each URL has a byte of one file, so that no lock ever has to be removed. */
    off_t byte = strtoll(wf_format(s, "%.15s", wf_key_of(s, candidate->url)), NULL, 16);
    const char *path = wf_store_path(s, store, WF_LOCK_AREA, "downloads");
    return wf_store_explain(s, wf_file_lock_byte(s, path, byte, candidate->filename));
}

int wf_archive_fetch_claimed(wf_scope *s, wf_archive *archive, wf_follower *follower,
                             const wf_net *net, const wf_store *store,
                             const wf_candidate *candidate)
{
    const cJSON *note = wf_store_recall(s, store, "urls", candidate->url);
    const char *known =
        candidate->sha256 ? candidate->sha256 : wf_sha256_parse(s, wf_json_text(note, "sha256"));
    bool is_local = wf_url_local_path(s, candidate->url);
    *archive = (wf_archive){known ? archive_path(s, store, known) : NULL, known};
    bool is_cached =
        known && (candidate->sha256 || !is_local) && is_intact(s, archive->path, known);
    if (is_cached)
        wf_store_touch(archive->path);
    bool is_fresh = candidate->may_be_recalled &&
                    (uint64_t)time(NULL) - wf_json_count(note, "time") < WF_FRESH_SECONDS;
    if (is_cached && (candidate->sha256 || is_fresh || wf_net_is_offline(net)))
        return WHEELFIT_OK;

    wf_download_order order = {candidate->url,
                               candidate->file.name,
                               candidate->sha256,
                               candidate->size,
                               is_cached ? wf_json_text(note, "etag") : NULL,
                               false};
    if (!order.etag && !is_local && !wf_net_is_offline(net))
        wf_note(s, "Downloading %s%s", candidate->filename,
                candidate->size ? wf_format(s, " (%s)", wf_size_text(s, candidate->size)) : "");
    const char *partial = partial_path(s, store, candidate);
    wf_download_result result;
    WF_TRY(download(s, &result, &archive->sha256, follower, net, order, candidate, partial));
    archive->path = archive_path(s, store, archive->sha256);
    if (!result.is_unchanged)
        WF_TRY(wf_file_move(s, archive->path, partial));
    wf_download_discard(s, partial);
    if (!candidate->sha256 && !is_local)
        remember_url(s, store, candidate->url, archive->sha256, result.etag);
    return WHEELFIT_OK;
}

int wf_fetch_archive(wf_scope *s, wf_archive *archive, const wf_net *net, const wf_store *store,
                     const wf_candidate *candidate)
{
    WF_SCOPE(claimed, s);
    WF_TRY(wf_archive_claim(claimed, store, candidate));
    return wf_archive_fetch_claimed(s, archive, NULL, net, store, candidate);
}

const char *wf_archive_likely_hash(wf_scope *s, const wf_store *store,
                                   const wf_candidate *candidate)
{
    if (candidate->sha256 || wf_url_local_path(s, candidate->url))
        return candidate->sha256;
    const cJSON *note = wf_store_recall(s, store, "urls", candidate->url);
    bool is_recent = wf_json_count(note, "time") + URL_TRUST_SECONDS > (uint64_t)time(NULL);
    return is_recent ? wf_sha256_parse(s, wf_json_text(note, "sha256")) : NULL;
}

int wf_admit_archive(wf_scope *s, wf_candidate *local, const wf_store *store)
{
    const char *path = wf_url_local_path(s, local->url);
    WF_TRY(wf_sha256_file(s, &local->sha256, path));
    const char *archive = archive_path(s, store, local->sha256);
    return wf_exists(archive) ? WHEELFIT_OK : wf_file_share(s, &(wf_sharing){0}, archive, path);
}

/* The directory and METADATA are near the end, so that one or two windows usually do. */
#define WINDOW (128 * WF_KIB)
#define LONGEST_WINDOW (16 * WF_MIB)
#define METADATA_LIMIT WF_PEEK_LIMIT

struct remote {
    wf_scope *scope, *held; /* the second has the window */
    wf_net *net;
    const char *url;
    uint64_t size, start;
    uint64_t wanted_end; /* of the member that is being read, or 0 */
    wf_bytes window;
};

/* Leaves the window empty if the server does not answer ranges. */
static int move_window(struct remote *remote, uint64_t start, uint64_t size)
{
    wf_scope_close(remote->held);
    remote->held = wf_scope_open(remote->scope);
    remote->window = (wf_bytes){"", 0};
    wf_request request = {
        .url = remote->url,
        .range = wf_format(remote->held, "%" PRIu64 "-%" PRIu64, start, start + size - 1),
        .limit = size,
    };
    wf_response response;
    WF_TRY(wf_net_get(remote->held, &response, remote->net, &request));
    remote->start = start;
    remote->window = response.outcome == WF_PART ? response.body : (wf_bytes){"", 0};
    remote->size = response.total_size;
    return WHEELFIT_OK;
}

static int read_remote(wf_scope *s, void *bytes, void *context, uint64_t offset, size_t size)
{
    struct remote *remote = context;
    if (!wf_bytes_hold(remote->window, offset - remote->start, size)) {
        uint64_t ahead =
            remote->wanted_end > offset ? WF_MIN(remote->wanted_end - offset, LONGEST_WINDOW) : 0;
        uint64_t length = WF_MIN(WF_MAX(WF_MAX(size, ahead), WINDOW), remote->size);
        WF_TRY(move_window(remote, WF_MIN(offset, remote->size - length), length));
    }
    if (!wf_bytes_hold(remote->window, offset - remote->start, size))
        return wf_fail(s, WHEELFIT_NETWORK, "the server sent another range than was asked for");
    memcpy(bytes, remote->window.data + (offset - remote->start), size);
    return WHEELFIT_OK;
}

/* Leaves it with no source if the server does not answer ranges. */
static int open_remote(wf_scope *s, wf_zip *zip, wf_net *net, const wf_candidate *wheel)
{
    struct remote *remote = WF_NEW(s, struct remote);
    *remote = (struct remote){.scope = s, .net = net, .url = wheel->url};
    *zip = (wf_zip){0};
    /* Without a listed size, the first answer tells it. */
    WF_TRY(move_window(remote, wheel->size - WF_MIN(wheel->size, WINDOW),
                       wheel->size ? WF_MIN(wheel->size, WINDOW) : 1));
    if (!remote->window.size || !remote->size)
        return WHEELFIT_OK;
    return wf_zip_open(s, zip, (wf_zip_source){read_remote, remote, remote->size});
}

static int read_from_archive(wf_scope *s, const char **metadata, wf_net *net,
                             const wf_candidate *wheel)
{
    wf_zip zip;
    const char *dist_info, *path = wf_url_local_path(s, wf_net_reveal(s, net, wheel->url));
    WF_TRY(path ? wf_zip_open_file(s, &zip, path) : open_remote(s, &zip, net, wheel));
    if (!zip.source.read)
        return WHEELFIT_OK;
    WF_TRY(wf_wheel_find_dist_info(s, &dist_info, &zip));
    return wf_zip_read_text(s, metadata, &zip, wf_path_join(s, dist_info, "METADATA"));
}

int wf_wheel_fetch_metadata(wf_scope *s, const char **metadata, wf_net *net,
                            const wf_candidate *wheel)
{
    WF_SCOPE(scratch, s);
    const char *text = NULL;
    if (wheel->has_metadata_file) {
        wf_response response;
        const char *path = wf_copy_until(scratch, wheel->url, "?");
        wf_request request = {
            .url = wf_format(scratch, "%s.metadata%s", path, wheel->url + strlen(path)),
            .limit = METADATA_LIMIT,
            .may_be_missing = true,
        };
        WF_TRY(wf_net_get(scratch, &response, net, &request));
        text = response.outcome == WF_WHOLE ? response.body.data : NULL;
    }
    if (!text)
        WF_TRY(wf_about(s, wheel->filename, read_from_archive(scratch, &text, net, wheel)));
    *metadata = text ? wf_copy(s, text) : NULL;
    return WHEELFIT_OK;
}

static int write_member(wf_scope *s, void *fd, const void *bytes, size_t size)
{
    return wf_write_all(*(int *)fd, bytes, size) ? WHEELFIT_OK
                                                 : wf_fail_errno(s, "cannot write to the cache");
}

static int fetch_member(wf_scope *s, const wf_zip *zip, const wf_zip_member *member,
                        const char *folder)
{
    WF_SCOPE(scratch, s);
    struct remote *remote = zip->source.context;
    int fd;
    remote->wanted_end = member->end;
    WF_TRY(wf_open(scratch, &fd, wf_path_join(scratch, folder, member->name),
                   O_WRONLY | O_CREAT | O_EXCL, 0666));
    return wf_zip_extract(scratch, zip, member, write_member, &fd);
}

int wf_wheel_fetch_part(wf_scope *s, wf_wheel *part, wf_net *net, const wf_candidate *wheel,
                        const char *folder, bool (*is_wanted)(const char *name))
{
    wf_zip zip = {0};
    WF_LIST(const wf_zip_member *) wanted = {0};
    uint64_t cost = 0;
    *part = (wf_wheel){0};
    if (!wf_url_local_path(s, wf_net_reveal(s, net, wheel->url)))
        WF_TRY(open_remote(s, &zip, net, wheel));
    if (!zip.source.read)
        return WHEELFIT_OK;
    WF_TRY(wf_wheel_find_dist_info(s, &part->dist_info, &zip));
    WF_EACH (member, zip.members) {
        if (wf_ends_with(member->name, "/"))
            continue;
        WF_PUSH(s, &part->files, (wf_wheel_file){member->name, .size = member->size});
        if (is_wanted(member->name) || wf_path_is_inside(member->name, part->dist_info)) {
            WF_PUSH(s, &wanted, member);
            cost += member->packed_size;
        }
    }
    /* A download has several connections, and is kept. */
    if (cost > zip.source.size / 2)
        return WHEELFIT_OK;
    wf_note(s, "Reading %s of %s", wf_size_text(s, cost), wheel->filename);
    WF_EACH (member, wanted)
        WF_TRY(fetch_member(s, &zip, *member, folder));
    part->folder = folder;
    return WHEELFIT_OK;
}
