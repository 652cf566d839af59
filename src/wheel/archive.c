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
enum { MOST_STARTS = 4, HASH_STEP = 256 * 1024, WRITE_STEP = 32 * HASH_STEP };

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

/* Other hashes of the bytes with this SHA-256 are remembered, since the archive may be pruned. */
static const char *digest_subject(wf_scope *s, const char *sha256, const char *like)
{
    return wf_format(s, "%s %s %zu", sha256, wf_copy_until(s, like, ":"), strlen(like));
}

static const char *recall_digest(wf_scope *s, const wf_store *store, const char *sha256,
                                 const char *like)
{
    if (wf_starts_with(like, "sha256:"))
        return wf_format(s, "sha256:%s", sha256);
    return wf_json_text(wf_store_recall(s, store, "digests", digest_subject(s, sha256, like)),
                        "digest");
}

static int find_digest(wf_scope *s, const char **digest, const wf_store *store,
                       const wf_archive *archive, const char *like)
{
    if ((*digest = recall_digest(s, store, archive->sha256, like)))
        return WHEELFIT_OK;
    WF_TRY(wf_digest_file(s, digest, archive->path, like));
    wf_json note = wf_json_new_document(s);
    wf_json_add_text(note, "digest", *digest);
    wf_store_remember(note, store, "digests", digest_subject(s, archive->sha256, like));
    return WHEELFIT_OK;
}

static int check_digests(wf_scope *s, const wf_store *store, const wf_archive *archive,
                         const wf_candidate *candidate)
{
    WF_EACH (expected, candidate->digests) {
        const char *actual;
        WF_TRY(find_digest(s, &actual, store, archive, *expected));
        if (!wf_equal(actual, *expected))
            return wf_fail(s, WHEELFIT_INVALID, "%s has the wrong hash: expected %s, got %s",
                           candidate->url, *expected, actual);
    }
    return WHEELFIT_OK;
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
        /* A commit may sync the whole file system, and should not have to wait for this. */
        if ((offset + part) % WRITE_STEP == 0)
            wf_os_write_back(p->partial->fd, offset + part - WRITE_STEP, WRITE_STEP);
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
                        wf_follower *follower, const wf_net *net, const wf_store *store,
                        const wf_download_order *order, const wf_candidate *candidate)
{
    WF_SCOPE(work, s);
    const char *path = partial_path(work, store, candidate);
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
    WF_TRY(check_digests(s, store, &(wf_archive){path, *sha256}, candidate));
    int status = wf_about(s, candidate->filename, wf_threads_wait(work, &followers));
    if (follower)
        follower->has_followed = status == WHEELFIT_OK;
    /* Bytes with the published hash are worth keeping. The caller will meet that failure again. */
    return candidate->sha256 ? WHEELFIT_OK : status;
}

static int download(wf_scope *s, wf_download_result *result, const char **sha256,
                    wf_follower *follower, const wf_net *net, const wf_store *store,
                    wf_download_order order, const wf_candidate *candidate)
{
    const char *path = partial_path(s, store, candidate);
    for (int start = 1;; start++) {
        *result = (wf_download_result){0};
        int status = run_pipeline(s, result, sha256, follower, net, store, &order, candidate);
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
    uint64_t byte = strtoull(wf_format(s, "%.15s", wf_key_of(s, candidate->url)), NULL, 16);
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
    int status = is_cached ? check_digests(s, store, archive, candidate) : WHEELFIT_OK;
    /* Without a SHA-256 to name them, the cached bytes may just be older than the URL's. */
    if (status != WHEELFIT_OK && (candidate->sha256 || wf_net_is_offline(net, candidate->url)))
        return status;
    is_cached &= status == WHEELFIT_OK;
    if (is_cached)
        wf_store_touch(archive->path);
    bool is_fresh = candidate->may_be_recalled &&
                    (uint64_t)time(NULL) - wf_json_count(note, "time") < WF_FRESH_SECONDS;
    if (is_cached && (wf_candidate_has_strong_hash(candidate) || is_fresh ||
                      wf_net_is_offline(net, candidate->url)))
        return WHEELFIT_OK;

    wf_download_order order = {candidate->url,
                               candidate->file.name,
                               candidate->sha256,
                               candidate->size,
                               is_cached ? wf_json_text(note, "etag") : NULL,
                               false};
    if (!order.etag && !is_local && !wf_net_is_offline(net, candidate->url))
        wf_note(s, "Downloading %s%s", candidate->filename,
                candidate->size ? wf_format(s, " (%s)", wf_size_text(s, candidate->size)) : "");
    const char *partial = partial_path(s, store, candidate);
    wf_download_result result;
    WF_TRY(download(s, &result, &archive->sha256, follower, net, store, order, candidate));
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

int wf_archive_has_digest(wf_scope *s, bool *has, const wf_net *net, const wf_store *store,
                          const wf_candidate *file, const char *digest)
{
    wf_archive archive;
    const char *actual = file->sha256 ? recall_digest(s, store, file->sha256, digest) : NULL;
    if (!actual) {
        WF_TRY(wf_fetch_archive(s, &archive, net, store, file));
        WF_TRY(find_digest(s, &actual, store, &archive, digest));
    }
    *has = wf_equal(actual, digest);
    return WHEELFIT_OK;
}

static const char *last_known_hash(wf_scope *s, const wf_store *store,
                                   const wf_candidate *candidate)
{
    if (candidate->sha256 || wf_url_local_path(s, candidate->url))
        return candidate->sha256;
    const cJSON *note = wf_store_recall(s, store, "urls", candidate->url);
    bool is_recent = wf_json_count(note, "time") + URL_TRUST_SECONDS > (uint64_t)time(NULL);
    return is_recent ? wf_sha256_parse(s, wf_json_text(note, "sha256")) : NULL;
}

const char *wf_archive_likely_hash(wf_scope *s, const wf_store *store,
                                   const wf_candidate *candidate)
{
    const char *sha256 = last_known_hash(s, store, candidate);
    WF_EACH (digest, candidate->digests)
        if (!sha256 || !wf_equal(*digest, recall_digest(s, store, sha256, *digest)))
            return NULL;
    return sha256;
}

int wf_admit_archive(wf_scope *s, wf_candidate *local, const wf_store *store)
{
    const char *path = wf_url_local_path(s, local->url);
    WF_TRY(wf_sha256_file(s, &local->sha256, path));
    const char *archive = archive_path(s, store, local->sha256);
    return wf_exists(archive) ? WHEELFIT_OK : wf_file_share(s, &(wf_sharing){0}, archive, path);
}
