/* Files that more than one distribution lists. */
#ifndef WF_INSTALL_OVERLAP_H
#define WF_INSTALL_OVERLAP_H

#include "install/environment.h"
#include "install/layout.h"

/*
 * Takes another distribution's files out of `displaced`, unless `layout` has one at the same path
 * or the content is the old version's own. Warns of each distribution that loses a file.
 */
void wf_spare_others(wf_scope *s, wf_strings *displaced, const wf_environment *environment,
                     const char *name, const wf_layout *layout);

/* Returns a text such as "common/core.py and 2 more files". The list must not be empty. */
const char *wf_paths_text(wf_scope *s, const wf_strings *paths);

/* Whether a path in a site is of a kind that wheels carry by mistake, such as tests/__init__.py. */
bool wf_is_stray_file(const char *path);

/* A file that two installed packages list with different contents. */
typedef struct {
    const wf_dist *dist, *other;
    wf_record_row row, other_row;
} wf_clash;

typedef WF_LIST(wf_clash) wf_clashes;

/* Compares the RECORDs alone. Each clash is listed twice, once from either side. */
wf_clashes wf_find_clashes(wf_scope *s, const wf_dists *dists);

typedef struct {
    const wf_dist *by;
    wf_strings paths; /* relative to the site */
    bool is_harmless; /* they were empty or stray */
} wf_overwrite;

typedef WF_LIST(wf_overwrite) wf_overwrites;

/* Returns the files of `dist` that now hold what another package installed. */
wf_overwrites wf_find_overwritten(wf_scope *s, const wf_clashes *clashes, const wf_dist *dist);
/* Returns a text such as "lite 1.0 has overwritten common/core.py and 2 more files". */
const char *wf_overwrite_text(wf_scope *s, const wf_overwrite *overwrite);

#endif
