/*
 * The cache on disk. Everything in it can be made again, and appears by one rename, so that a
 * reader never sees half an entry. Its areas:
 *
 *   archives, wheels, partial        downloads by hash; the same unpacked; unfinished ones
 *   listings, channels               pages; conda's records that depend on torch
 *   urls, metadata                   the hashes of URLs that publish none; wheels' METADATA
 *   pythons, imports                 interpreters' paths; which wheels have imported on which torch
 *   tags, incomplete, git            releases' commits; sdists that lack sources; checkouts
 *   built, objects, units            compiled wheels; objects; units' times and peaks
 *   builds, logs, bytecode           running builds; their logs; torch's bytecode for them
 *   toolkits, tools                  fetched toolkits and build tools
 *   toolchains, preflights, digests  shims; tested compiler pairs; compilers' hashes
 *   repairs                          the stand-ins for what old sources use
 *   sizes                            of the checkouts, toolkits and tools, which shows damage
 *   hooks                            for `run`: uv's options, and each project's last sync
 *   answers                          what pip and uv have said of their options and of projects
 *   seen                             the dates of signed indexes
 *   tmp, locks                       work in progress, which the next run clears after a crash
 */
#ifndef WF_STORE_STORE_H
#define WF_STORE_STORE_H

#include "base/json.h"

enum { WF_STORE_FORMAT = 1 };
/* How long what a built-in publisher has said is believed. */
enum { WF_FRESH_SECONDS = 3600 };

/* Pruning spares these areas: locks must keep their identity, and dates guard against replays. */
#define WF_LOCK_AREA "locks"
#define WF_SEEN_AREA "seen"

typedef struct {
    const char *root; /* includes the format version */
    bool is_throwaway;
} wf_store;

/* `folder` may be NULL for the user's cache. A throwaway store goes with the scope. */
int wf_store_open(wf_scope *s, wf_store *store, const char *folder, bool throwaway);

/* Both lock until the scope closes. The first keeps pruning out, and pruning takes the second. */
int wf_store_hold(wf_scope *s, const wf_store *store);
int wf_store_lock_out_others(wf_scope *s, const wf_store *store);
/* Marks an entry as used now. */
void wf_store_touch(const char *entry);
/* Adds a hint to a failure to write to the cache, and returns `status`. */
int wf_store_explain(wf_scope *s, int status);

/* Returns the path of an entry, and creates nothing. */
const char *wf_store_path(wf_scope *s, const wf_store *store, const char *area, const char *name);

/* Returns the path for a log, which must outlast a throwaway store. */
const char *wf_store_log_path(wf_scope *s, const wf_store *store, const char *name);

/* Makes a folder on the cache's file system in which to prepare an entry. */
int wf_store_workspace(wf_scope *s, const char **folder, const wf_store *store);
/* Names a file that is yet to be written, in a new such folder. */
int wf_store_draft(wf_scope *s, const char **path, const wf_store *store, const char *name);

/* Renames a prepared folder into place. If another process got there first, theirs stays. */
int wf_store_publish(wf_scope *s, const char *entry, const char *prepared);

/*
 * These are for a large tree with no hashes, such as a checkout. Publishing notes its size. A tree
 * that has shrunk since, as files do in a power cut, is removed and counts as absent.
 */
int wf_store_publish_tree(wf_scope *s, const wf_store *store, const char *entry,
                          const char *prepared);
bool wf_store_has_tree(wf_scope *s, const wf_store *store, const char *entry);

/* Small JSON documents about a subject, such as a URL. Failing to save one is no error. */
const cJSON *wf_store_recall(wf_scope *s, const wf_store *store, const char *area,
                             const char *subject);
void wf_store_remember(wf_json note, const wf_store *store, const char *area, const char *subject);

/* Returns the cached SHA-256 of a large file that seldom changes, or "" if it is unreadable. */
const char *wf_store_digest(wf_scope *s, const wf_store *store, const char *path);

typedef struct {
    const char *area, *path;
    const char *label; /* the wheel that it holds, or NULL */
    uint64_t size;     /* on disk, although environments may share its files */
    uint64_t used;     /* when, in seconds since 1970 */
    bool is_litter;    /* of a process that died, if no process is using the cache */
} wf_cache_entry;

typedef WF_LIST(wf_cache_entry) wf_inventory;

/* The least recently used come first. */
wf_inventory wf_store_inventory(wf_scope *s, const wf_store *store);

/*
 * Paths for builds, which paste them unquoted into shell commands, makefiles and PATH. Where the
 * cache's own would not survive that, a private folder of the user's stands in.
 */

/* Returns the same cache, by way of a link if need be. The link is the same from run to run. */
wf_store wf_store_by_plain_path(wf_scope *s, const wf_store *store);

/* Returns the folder to build `name` in. A link would not do, since builds resolve links. */
const char *wf_store_plain_build_folder(wf_scope *s, const wf_store *store, const char *name);

#endif
