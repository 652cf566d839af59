/* Getting a candidate's bytes into the cache, verified. */
#ifndef WF_WHEEL_ARCHIVE_H
#define WF_WHEEL_ARCHIVE_H

#include "fit/candidate.h"
#include "net/http.h"
#include "net/partial_file.h"
#include "store/store.h"
#include "wheel/wheel.h"

typedef struct {
    const char *path, *sha256;
} wf_archive;

/* Work on a file's bytes while they arrive, in a thread of its own. It may be started anew. */
typedef struct {
    int (*follow)(wf_scope *s, void *context, wf_partial_file *partial);
    void *context;
    bool has_followed; /* it succeeded, on the archive's very bytes */
} wf_follower;

/* Lets one process at a time fetch a URL, until the scope closes. */
int wf_archive_claim(wf_scope *s, const wf_store *store, const wf_candidate *candidate);
/* For the holder of the claim. Published hashes and size are checked. `follower` may be NULL. */
int wf_archive_fetch_claimed(wf_scope *s, wf_archive *archive, wf_follower *follower,
                             const wf_net *net, const wf_store *store,
                             const wf_candidate *candidate);
/* Claims and then fetches a wheel's or an sdist's archive. */
int wf_fetch_archive(wf_scope *s, wf_archive *archive, const wf_net *net, const wf_store *store,
                     const wf_candidate *candidate);

/*
 * Whether the file has this parsed digest; it is downloaded if need be. Add a digest that matches
 * to the file's own, so that a later fetch cannot bring other bytes.
 */
int wf_archive_has_digest(wf_scope *s, bool *has, const wf_net *net, const wf_store *store,
                          const wf_candidate *file, const char *digest);

/*
 * The published SHA-256, else that of the bytes which its URL gave lately. NULL if there is
 * neither, or if those bytes have not been seen to have the file's other hashes.
 */
const char *wf_archive_likely_hash(wf_scope *s, const wf_store *store,
                                   const wf_candidate *candidate);
/* Saves copying a wheel that is already on the cache's file system. Sets its hash. */
int wf_admit_archive(wf_scope *s, wf_candidate *local, const wf_store *store);

/*
 * A wheel's METADATA without the whole wheel: from its PEP 658 file, else by ranged reads. It is
 * NULL if the server offers neither.
 */
int wf_wheel_fetch_metadata(wf_scope *s, const char **metadata, wf_net *net,
                            const wf_candidate *wheel);

/*
 * Unpacks a remote wheel's .dist-info and the members that `is_wanted`, by ranged reads. `part`
 * lists all its files. It has no folder if the server has no ranges, or if they would take more
 * than `most` bytes. 0 stands for half of the wheel, since a download is faster and is kept.
 */
int wf_wheel_fetch_part(wf_scope *s, wf_wheel *part, wf_net *net, const wf_candidate *wheel,
                        const char *folder, bool (*is_wanted)(const char *name), uint64_t most);

#endif
