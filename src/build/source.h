/* A package's source: an sdist, a git repository or a folder. */
#ifndef WF_BUILD_SOURCE_H
#define WF_BUILD_SOURCE_H

#include "wheel/archive.h"

typedef enum { WF_SDIST, WF_GIT, WF_FOLDER } wf_source_kind;

typedef struct {
    wf_source_kind kind;
    const char *path;         /* of the archive, the checkout or the folder */
    const char *url, *commit; /* of a repository */
    const char *subdirectory; /* or "" */
    const char *identity;     /* its hash or commit; NULL for a folder, which may have changed */
} wf_source;

wf_source_kind wf_source_kind_of(wf_scope *s, const char *url);

/* Brings an sdist or a repository into the cache. */
int wf_source_fetch(wf_scope *s, wf_source *source, wf_net *net, const wf_store *store,
                    const wf_candidate *candidate);

/* Its PKG-INFO, or NULL if it has none. */
int wf_sdist_read_metadata(wf_scope *s, const char **metadata, const wf_store *store,
                           const char *archive);

/* Without running it: a file that its setup.py names, if it has no native code at all; else NULL.
 */
int wf_sdist_find_missing(wf_scope *s, const char **missing, const wf_store *store,
                          const char *archive);

/* A fresh copy at `folder`, so that no earlier build's output can be taken for this one's. */
int wf_source_unpack(wf_scope *s, const char **project, const wf_source *source,
                     const char *folder);

#endif
