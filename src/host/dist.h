/* The distributions installed in an environment, whoever installed them. */
#ifndef WF_HOST_DIST_H
#define WF_HOST_DIST_H

#include "fit/host.h"
#include "pep/requirement.h"
#include "wheel/wheel.h"

typedef struct {
    const char *name; /* normalised */
    const wf_version *version;
    const char *site, *info; /* the folder on sys.path, and the .dist-info or .egg-info in it */
} wf_dist;

typedef WF_LIST(wf_dist) wf_dists;

/* In the order of sys.path, shadowed ones included. */
wf_dists wf_dists_list(wf_scope *s, const wf_python *python);

/* The one that Python would find, or NULL. */
const wf_dist *wf_dists_find(const wf_dists *dists, const char *name);

/* A file of its .dist-info, or NULL. */
const char *wf_dist_info(wf_scope *s, const wf_dist *dist, const char *name);

/* Its RECORD with absolute paths, sorted. */
int wf_dist_files(wf_scope *s, wf_record *files, const wf_dist *dist);

#endif
