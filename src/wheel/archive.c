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

/* A download, with the threads that hash and follow it. */
typedef struct {
    const wf_net *net;
    const wf_store *store;
    const wf_candidate *candidate;
    wf_follower *follower;
    const char *path; /* of the partial file */
    wf_download_order order;

    /* Each start sets these anew. */
    wf_partial_file *partial;
    wf_download_result result;
    char sha256[65];
} pipeline;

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

static int check_download(wf_scope *s, const pipeline *p)
{
    const wf_candidate *candidate = p->candidate;
    const char *sha256 = p->sha256;
    uint64_t size = p->partial->size;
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
        p->result.is_unsized && !candidate->size
            ? wf_format(s, "\nIt may be truncated: the server gave no length, and stopped after %s",
                        wf_size_text(s, size))
            : "";
    return wf_fail(s, WHEELFIT_INVALID, "%s has the wrong hash: expected SHA-256 %s, got %s%s",
                   candidate->url, candidate->sha256, sha256, doubt);
}

/* A wrong hash explains whatever the follower met, so it is reported first. */
static int run_pipeline(wf_scope *s, pipeline *p)
{
    WF_SCOPE(work, s);
    wf_threads hasher = {0}, followers = {0};
    WF_TRY(wf_partial_file_open(work, &p->partial, p->path));
    WF_TRY(wf_thread_start(work, &hasher, hash_partial, p));
    if (p->follower)
        WF_TRY(wf_thread_start(work, &followers, follow_partial, p));
    WF_TRY(wf_download(s, &p->result, p->partial, p->net, &p->order));
    if (p->result.is_unchanged)
        return WHEELFIT_OK;
    if (!wf_flush(p->partial->fd))
        return wf_fail_errno(s, "cannot write %s", p->path);

    WF_TRY(wf_threads_wait(work, &hasher));
    WF_TRY(check_download(s, p));
    WF_TRY(check_digests(s, p->store, &(wf_archive){p->path, p->sha256}, p->candidate));
    int status = wf_about(s, p->candidate->filename, wf_threads_wait(work, &followers));
    if (p->follower)
        p->follower->has_followed = status == WHEELFIT_OK;
    /* Bytes with the published hash are worth keeping. The caller will meet that failure again. */
    return p->candidate->sha256 ? WHEELFIT_OK : status;
}

static int download(wf_scope *s, pipeline *p)
{
    const wf_download_result *result = &p->result;
    for (int start = 1;; start++) {
        p->result = (wf_download_result){0};
        int status = run_pipeline(s, p);
        bool may_resume = !result->must_restart &&
                          (status == WHEELFIT_NETWORK || wf_scope_caller(s)->cancelled) &&
                          wf_file_size(p->path);
        if (status != WHEELFIT_OK && !may_resume)
            wf_download_discard(s, p->path);
        /* Pieces that make a bad file may be of two files, or from before a power cut. */
        bool may_mend = result->must_restart ||
                        (status == WHEELFIT_INVALID && result->is_pieced && !p->order.is_plain);
        if (status == WHEELFIT_OK || !may_mend || start == MOST_STARTS)
            return status;
        wf_detail(s, "%s; starting again", wf_error_message(s));
        p->order.is_plain = true;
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

    pipeline p = {net, store, candidate, follower,
                  .path = wf_store_path(s, store, "partial", wf_key_of(s, candidate->url))};
    p.order =
        (wf_download_order){candidate->url, candidate->file.name, candidate->sha256,
                            candidate->size, .etag = is_cached ? wf_json_text(note, "etag") : NULL};
    if (!p.order.etag && !is_local && !wf_net_is_offline(net, candidate->url))
        wf_note(s, "Downloading %s%s", candidate->filename,
                candidate->size ? wf_format(s, " (%s)", wf_size_text(s, candidate->size)) : "");
    WF_TRY(download(s, &p));
    if (!p.result.is_unchanged) {
        *archive = (wf_archive){archive_path(s, store, p.sha256), wf_copy(s, p.sha256)};
        WF_TRY(wf_file_move(s, archive->path, p.path));
    }
    wf_download_discard(s, p.path);
    if (!candidate->sha256 && !is_local)
        remember_url(s, store, candidate->url, archive->sha256, p.result.etag);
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
    bool is_known = sha256 && WF_ALL(digest, candidate->digests,
                                     wf_equal(*digest, recall_digest(s, store, sha256, *digest)));
    return is_known ? sha256 : NULL;
}

int wf_admit_archive(wf_scope *s, wf_candidate *local, const wf_store *store)
{
    const char *path = wf_url_local_path(s, local->url);
    WF_TRY(wf_sha256_file(s, &local->sha256, path));
    const char *archive = archive_path(s, store, local->sha256);
    return wf_exists(archive) ? WHEELFIT_OK : wf_file_share(s, &(wf_sharing){0}, archive, path);
}
