/* A package's source (an sdist, a git repository or a folder), and where it is built. */
#ifndef WF_BUILDER_SOURCE_H
#define WF_BUILDER_SOURCE_H

#include "builder/project.h"
#include "wheel/archive.h"

typedef enum { WF_SDIST, WF_GIT, WF_FOLDER } wf_source_kind;

typedef struct {
    wf_source_kind kind;
    const char *path;         /* of the archive, the checkout or the folder */
    const char *url, *commit; /* of a repository */
    const char *subdirectory; /* or "" */
    const char
        *identity; /* its hash, or commit and tag; NULL for a folder, which may have changed */
} wf_source;

wf_source_kind wf_source_kind_of(wf_scope *s, const char *url);

/* Brings an sdist or a repository into the cache. */
int wf_source_fetch(wf_scope *s, wf_source *source, wf_net *net, const wf_store *store,
                    const wf_candidate *candidate);

/* Its PKG-INFO, or NULL if it has none. */
int wf_sdist_read_metadata(wf_scope *s, const char **metadata, const wf_store *store,
                           const char *archive);

/* Without running it: a file that its setup.py names, if it has no native code; else NULL. */
int wf_sdist_find_missing(wf_scope *s, const char **missing, const wf_store *store,
                          const char *archive);

/* Its folder, only to be read, and only while the scope is open. */
int wf_source_open(wf_scope *s, const char **project, const wf_source *source,
                   const wf_store *store);
/* A fresh copy at `folder`, so that no earlier build's output can be taken for this one's. */
int wf_source_unpack(wf_scope *s, const char **project, const wf_source *source,
                     const char *folder);

/*
 * Both give "NAME=value" for the variables that the build scripts read and the user has not set.
 * The first are those that stop a setup.py from downloading a wheel in place of compiling one.
 * `variables` are the user's changes to our environment.
 */
wf_strings wf_switches_to_compile(wf_scope *s, const char *project, const wf_strings *variables);
wf_strings wf_switches_for_gpu_code(wf_scope *s, const char *project, const wf_strings *variables);

/* The folder in which one package is built. */

/*
 * Locks and empties `folder`, which goes with the scope. Fails unless there are `disk` bytes free.
 */
int wf_build_dir_open(wf_scope *s, const char **claim, const char *folder, uint64_t disk);
/* Fails if another build has emptied it since, as one can where locks do not span machines. */
int wf_build_dir_check_claim(wf_scope *s, const char *claim);

/* Warns of a file system that eats memory or is very slow. */
void wf_build_dir_inspect(wf_scope *s, const char *folder);

#endif
