#include "wheel/cache.h"

#include "base/file.h"

enum { MOST_AT_ONCE = 3 };

/* A wheel on its way into the cache. */
typedef struct {
    const char *workspace;
    bool rehash;
} unpacking;

static int save_entry(wf_scope *s, const char *entry, const wf_wheel *wheel)
{
    wf_json document = wf_json_new_document(s);
    wf_json_add_text(document, "dist_info", wheel->dist_info);
    wf_json_add_bool(document, "has_modes", true);
    wf_json files = wf_json_add_array(document, "files");
    WF_EACH (file, wheel->files) {
        wf_json item = wf_json_add_object(files, NULL);
        wf_json_add_text(item, "path", file->path);
        wf_json_add_text(item, "hash", file->hash);
        const char *path = wf_path_join(s, wheel->folder, file->path);
        wf_json_add_text(item, "stamp", wf_file_stamp(s, path));
        /* It is recorded, since a chmod of an installed link would change the cached file too. */
        if (wf_is_executable(path))
            wf_json_add_bool(item, "executable", true);
    }
    return wf_file_write_text(s, wf_path_join(s, entry, "entry.json"),
                              wf_json_print_line(document));
}

/* Installed files are often hard links to these, so an edit there shows in their stamps. */
static bool load_entry(wf_scope *s, wf_wheel *wheel, const wf_store *store, const char *sha256,
                       bool check_stamps)
{
    WF_SCOPE(scratch, s);
    const char *entry = wf_store_path(s, store, "wheels", sha256);
    const cJSON *document = wf_json_peek(s, wf_path_join(s, entry, "entry.json"));
    *wheel = (wf_wheel){.sha256 = sha256,
                        .folder = wf_path_join(s, entry, "files"),
                        .dist_info = wf_json_text(document, "dist_info")};
    if (!wf_json_flag(document, "has_modes"))
        return false;
    WF_JSON_EACH (item, wf_json_get(document, "files")) {
        wf_wheel_file file = {wf_json_text(item, "path"), .hash = wf_json_text(item, "hash")};
        const char *stamp = wf_json_text(item, "stamp"), *size = stamp;
        if (!file.path || !file.hash || !stamp || !wf_skip_number(&size, &file.size) ||
            !wf_path_is_confined(file.path))
            return false;
        const char *path = wf_path_join(scratch, wheel->folder, file.path);
        if (check_stamps &&
            (!wf_equal(stamp, wf_file_stamp(scratch, path)) || !wf_os_may_read(path)))
            return false;
        file.executable = wf_json_flag(item, "executable");
        WF_PUSH(s, &wheel->files, file);
    }
    wf_store_touch(entry);
    return wheel->dist_info && wheel->files.count;
}

static int unpack(wf_scope *s, const unpacking *job, const wf_zip *zip)
{
    const char *folder = wf_path_join(s, job->workspace, "files");
    wf_wheel wheel;
    wf_remove(folder);
    WF_TRY(wf_wheel_unpack(s, &wheel, zip, folder, job->rehash));
    return save_entry(s, job->workspace, &wheel);
}

static int unpack_partial(wf_scope *s, void *job, wf_partial_file *partial)
{
    wf_zip_source source = {wf_partial_file_read, partial, 0};
    wf_zip zip;
    WF_TRY(wf_partial_file_size(s, &source.size, partial));
    WF_TRY(wf_zip_open(s, &zip, source));
    return unpack(s, job, &zip);
}

static int unpack_archive(wf_scope *s, const unpacking *job, const char *path)
{
    WF_SCOPE(scratch, s);
    wf_zip zip;
    WF_TRY(wf_zip_open_file(scratch, &zip, path));
    return unpack(scratch, job, &zip);
}

static int publish(wf_scope *s, wf_wheel *wheel, const wf_store *store, const char *sha256,
                   const char *workspace)
{
    WF_SCOPE(locked, s);
    const char *entry = wf_store_path(s, store, "wheels", sha256);
    /* Another process may have made the entry from another URL, and be using it. */
    WF_TRY(wf_file_lock(locked, wf_store_path(s, store, WF_LOCK_AREA, "wheels"), "the cache"));
    if (load_entry(s, wheel, store, sha256, true))
        return WHEELFIT_OK;
    wf_remove(entry);
    WF_TRY(wf_store_publish(s, entry, workspace));
    if (!load_entry(s, wheel, store, sha256, false))
        return wf_fail(s, WHEELFIT_FAILED, "cannot replace the damaged cache entry %s", entry);
    return WHEELFIT_OK;
}

int wf_admit_wheel(wf_scope *s, wf_wheel *wheel, const wf_store *store, const wf_wheel *made)
{
    const char *workspace = wf_path_parent(s, made->folder);
    WF_TRY(save_entry(s, workspace, made));
    return publish(s, wheel, store, made->sha256, workspace);
}

/* Without a strong hash, the server must be asked whether the file is still the same. */
static bool recall_published(wf_scope *s, wf_wheel *wheel, const wf_store *store,
                             const wf_candidate *candidate)
{
    return wf_candidate_has_strong_hash(candidate) && wf_recall_wheel(s, wheel, store, candidate);
}

static int fetch(wf_scope *s, wf_wheel *wheel, const wf_net *net, const wf_store *store,
                 const wf_candidate *candidate)
{
    WF_SCOPE(claimed, s);
    WF_TRY(wf_archive_claim(claimed, store, candidate));
    /* The process that we waited for may have fetched it. */
    if (recall_published(s, wheel, store, candidate))
        return WHEELFIT_OK;

    unpacking *job = WF_MAKE(claimed, unpacking, .rehash = !candidate->sha256);
    wf_follower follower = {unpack_partial, job, false};
    wf_archive archive;
    WF_TRY(wf_store_workspace(claimed, &job->workspace, store));
    /* A local file is here at once, and its hash may show that there is nothing to unpack. */
    bool is_local = wf_starts_with(candidate->url, "file:") && !candidate->sha256;
    WF_TRY(
        wf_archive_fetch_claimed(s, &archive, is_local ? NULL : &follower, net, store, candidate));
    if (!follower.has_followed && load_entry(s, wheel, store, archive.sha256, true))
        return WHEELFIT_OK;
    if (!follower.has_followed)
        WF_TRY(wf_about(s, candidate->filename, unpack_archive(s, job, archive.path)));
    return publish(s, wheel, store, archive.sha256, job->workspace);
}

int wf_fetch_wheel(wf_scope *s, wf_wheel *wheel, const wf_net *net, const wf_store *store,
                   const wf_candidate *candidate)
{
    if (!recall_published(s, wheel, store, candidate))
        WF_TRY(fetch(s, wheel, net, store, candidate));
    return wf_about(s, candidate->filename, wf_wheel_check_identity(s, wheel, &candidate->file));
}

typedef struct {
    const wf_net *net;
    const wf_store *store;
    const wf_candidates *candidates;
} batch;

static int prefetch(wf_scope *s, void *context, size_t index)
{
    const batch *b = context;
    return wf_fetch_wheel(s, &(wf_wheel){0}, b->net, b->store, b->candidates->items[index]);
}

int wf_prefetch_wheels(wf_scope *s, const wf_net *net, const wf_store *store,
                       const wf_candidates *candidates)
{
    return wf_work_side_by_side(s, MOST_AT_ONCE, candidates->count, prefetch,
                                &(batch){net, store, candidates});
}

void wf_distrust_wheel(wf_scope *s, const wf_store *store, const char *sha256)
{
    wf_remove(wf_path_join(s, wf_store_path(s, store, "wheels", sha256), "entry.json"));
}

bool wf_recall_wheel(wf_scope *s, wf_wheel *wheel, const wf_store *store,
                     const wf_candidate *candidate)
{
    const char *sha256 = wf_archive_likely_hash(s, store, candidate);
    return sha256 && load_entry(s, wheel, store, sha256, true);
}
