/* A file that could satisfy a request, and the order of preference among such files. */
#ifndef WF_FIT_CANDIDATE_H
#define WF_FIT_CANDIDATE_H

#include "fit/needs.h"

typedef enum {
    WF_BY_PUBLISHER,
    WF_BY_MAIN_INDEX,
    WF_BY_EXTRA_INDEX,
    WF_BY_LINKS,
    WF_BY_JSON_INDEX,
} wf_listed_by;

/* The index, page or folder in which a file or a recipe was found. */
typedef struct {
    wf_listed_by kind;
    const char *url; /* never with credentials */
    wf_strings keys; /* one of which has signed a JSON index */
} wf_listing_address;

typedef struct {
    const char *url;      /* never with credentials */
    const char *filename; /* what the file is, even if its URL ends otherwise */
    wf_filename file;
    const char *sha256; /* as published, or NULL */
    wf_strings digests; /* its other published hashes (base/hash.h); all of them must match */
    uint64_t size;      /* or 0 */
    wf_needs needs;

    const wf_listing_address *listed_at; /* NULL if it was named, or a recipe gave it */
    const char *publisher;
    unsigned order;         /* the publisher's place; lower is preferred */
    const char *yanked;     /* the reason, maybe empty; NULL if it is not */
    bool has_metadata_file; /* PEP 658 */
    bool is_conda;          /* to a plan it is a wheel, which it is made into */
    bool is_untrusted;
    bool is_locked;        /* a lock names it as a file of an index */
    bool may_be_recalled;  /* if it has no hash, a recent download is reused without asking */
    bool is_unbuildable;   /* an sdist that its recipe rules out */
    bool is_from_metadata; /* a repository that only the package itself names */
    bool is_commit;        /* a repository at a revision that cannot move */
    bool is_folder;
    bool is_plain;            /* a source that has shown itself to be no torch extension */
    const char *subdirectory; /* of an archive or a folder; or NULL */
    const char *editable;     /* the folder that it is to be used in; or NULL */
} wf_candidate;

typedef WF_LIST(wf_candidate *) wf_candidates;

/* Ignores local labels, and is false if either version is missing. */
bool wf_candidate_is_of(const wf_candidate *file, const wf_version *version);

/* Adds a published hash. Fails as wf_digest_parse does. */
int wf_candidate_add_hash(wf_scope *s, wf_candidate *file, const char *algorithm, const char *hex);
/* Whether it has one that is as hard to forge as SHA-256. */
bool wf_candidate_has_strong_hash(const wf_candidate *file);

/* Sorts the preferred ones first. Different URLs never tie, so a listing's order cannot matter. */
void wf_candidates_sort(wf_scope *s, wf_candidates *candidates, const wf_host *host);

#endif
