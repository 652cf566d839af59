/* The files of an environment that must make way for a package, and those that never may. */
#ifndef WF_COMMIT_DISPLACED_H
#define WF_COMMIT_DISPLACED_H

#include "install/environment.h"
#include "install/layout.h"

/* The caller sets the first two members. The rest is a cache that serves many packages. */
typedef struct {
    const wf_environment *environment;
    bool changes_torch;

    wf_record held, listed; /* torch's files, and anyone's; each is read when it is first needed */
    bool has_held, has_listed;
    const char *folder, *resolved; /* the last folder that was resolved, and the result */
} wf_displacement;

/*
 * Lists the files of the installed version of `name`, their bytecode, and whatever lies at the
 * layout's paths. A file may be listed twice. Fails if the layout would overwrite a file of
 * torch's, or one of the user's own in a --target folder.
 */
int wf_find_displaced(wf_scope *s, wf_strings *paths, wf_displacement *search, const char *name,
                      const wf_layout *layout);

/* Removing what `setup.py install` and `setup.py develop` have installed, which has no RECORD. */

/* Whether it was installed into the destination, though an egg's files may lie somewhere else. */
bool wf_is_installed_here(wf_scope *s, const wf_python *python, const wf_dist *dist);

/* Lists the files and folders that pip would remove for the egg, or fails if they are unknown. */
int wf_egg_paths(wf_scope *s, wf_strings *paths, const wf_python *python, const wf_dist *egg);

/* Returns a new easy-install.pth without these packages, or nothing if it lists none of them. */
wf_layout wf_eggs_unlisted(wf_scope *s, const wf_python *python, const wf_dists *leaving);

#endif
