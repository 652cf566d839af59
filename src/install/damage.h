/* An installed package's files against its RECORD. */
#ifndef WF_INSTALL_DAMAGE_H
#define WF_INSTALL_DAMAGE_H

#include "fit/verdict.h"
#include "host/dist.h"

/* The paths are relative to the package's site, but for those of an editable's libraries. */
typedef struct {
    wf_strings emptied, missing, changed;
} wf_damage;

/* Whether its METADATA or RECORD is lost, as after a power cut, so that little is known of it. */
bool wf_dist_info_is_damaged(wf_scope *s, const wf_dist *dist);

/*
 * Finds missing and emptied files without reading any. A file that another of `dists` has
 * overwritten is left to wf_find_overwritten.
 */
wf_damage wf_find_damage(wf_scope *s, const wf_dists *dists, const wf_dist *dist);
/* Also hashes every file, to find the changed ones. Fails only if the caller cancels. */
int wf_find_deep_damage(wf_scope *s, wf_damage *damage, const wf_dists *dists, const wf_dist *dist);

/* Adds a problem to the verdict for each kind of damage. */
void wf_judge_damage(wf_scope *s, wf_verdict *verdict, const wf_damage *damage);

/*
 * An editable's libraries lie in its project's folder, where no RECORD lists them. `git clean` may
 * delete them there, and a build for another environment may overwrite them.
 */

/* Adds to a receipt the libraries that the build of `wheel` has left in `project`. */
void wf_editable_record(wf_json receipt, const wf_wheel *wheel, const char *project,
                        const wf_python *python);

/* These return the recorded libraries that are gone, and those whose content has changed. */
wf_strings wf_editable_missing(wf_scope *s, const wf_dist *dist);
wf_strings wf_editable_replaced(wf_scope *s, const wf_dist *dist);

#endif
