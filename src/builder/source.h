/* A package's source (an sdist, a git repository or a folder), and where it is built. */
#ifndef WF_BUILDER_SOURCE_H
#define WF_BUILDER_SOURCE_H

#include "base/text.h"
#include "builder/project.h"
#include "wheel/archive.h"

typedef enum { WF_SDIST, WF_GIT, WF_FOLDER } wf_source_kind;

typedef struct {
    wf_source_kind kind;
    const char *path;         /* of the archive, the checkout or the folder */
    const char *url, *commit; /* of a repository */
    const char *subdirectory; /* or "" */
    const char *identity;     /* a hash, or a commit and tag; NULL for a folder */
} wf_source;

wf_source_kind wf_source_kind_of(wf_scope *s, const char *url);

/* Brings an sdist or a repository into the cache. */
int wf_source_fetch(wf_scope *s, wf_source *source, wf_net *net, const wf_store *store,
                    const wf_candidate *candidate);

/* Sets `metadata` to the archive's PKG-INFO, or to NULL if it has none. */
int wf_sdist_read_metadata(wf_scope *s, const char **metadata, const wf_store *store,
                           const char *archive);

/* If the sdist has no native code at all, `missing` is a source file that its setup.py names. */
int wf_sdist_find_missing(wf_scope *s, const char **missing, const wf_store *store,
                          const char *archive);

/* Sets `project` to a read-only folder with the source, which lasts as long as the scope. */
int wf_source_open(wf_scope *s, const char **project, const wf_source *source,
                   const wf_store *store);
/* Makes a fresh copy in `folder`, so that no earlier build's output can be taken for this one's. */
int wf_source_unpack(wf_scope *s, const char **project, const wf_source *source,
                     const char *folder);

/*
 * Both give "NAME=value" for the variables that the build scripts read and the user has not set.
 * The first are those that stop a setup.py from downloading a wheel in place of compiling one.
 * `variables` are the user's changes to our environment.
 */
wf_strings wf_switches_to_compile(wf_scope *s, const char *project, const wf_strings *variables);
wf_strings wf_switches_for_gpu_code(wf_scope *s, const char *project, const wf_strings *variables);

/* Locks and empties a build's folder, which goes with the scope. It needs `disk` bytes free. */
int wf_build_dir_open(wf_scope *s, const char **claim, const char *folder, uint64_t disk);
/* Fails if another build has emptied the folder, as it can where locks do not span machines. */
int wf_build_dir_check_claim(wf_scope *s, const char *claim);

/* Warns of a file system that eats memory or is very slow. */
void wf_build_dir_inspect(wf_scope *s, const char *folder);

/*
 * `original` is the top of a work tree. Each .git that the copy lacks, or that only points to a
 * place outside it, becomes a repository of its own that borrows the original's objects.
 */
int wf_git_copy_mend(wf_scope *s, const char *copy, const char *original);

/* Tells git to ignore the files that the copy omits or links to, which would count as changes. */
void wf_git_copy_hide_gaps(wf_scope *s, const char *copy, const char *original);

/* Returns the paths that the tree's .gitmodules lists, whether or not they exist. */
wf_strings wf_submodule_paths(wf_scope *s, const char *tree);

#endif
