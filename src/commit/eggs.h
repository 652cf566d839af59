/* Removing what `setup.py install` and `setup.py develop` have installed, which has no RECORD. */
#ifndef WF_COMMIT_EGGS_H
#define WF_COMMIT_EGGS_H

#include "install/environment.h"
#include "install/layout.h"

/* Whether it was installed into the destination, though an egg's files may lie somewhere else. */
bool wf_is_installed_here(wf_scope *s, const wf_python *python, const wf_dist *dist);

/* Lists the files and folders that pip would remove for the egg, or fails if they are unknown. */
int wf_egg_paths(wf_scope *s, wf_strings *paths, const wf_python *python, const wf_dist *egg);

/* Returns a new easy-install.pth without these packages, or nothing if it lists none of them. */
wf_layout wf_eggs_unlisted(wf_scope *s, const wf_python *python, const wf_dists *leaving);

#endif
