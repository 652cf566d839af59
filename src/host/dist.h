/* The distributions installed in an environment, whoever installed them, and their files. */
#ifndef WF_HOST_DIST_H
#define WF_HOST_DIST_H

#include "binary/library.h"
#include "wheel/wheel.h"

/* In an installed package's .dist-info: where it came from, and what was allowed. */
#define WF_RECEIPT "wheelfit.json"

typedef struct {
    const char *name; /* normalised */
    const wf_version *version;
    const char *site, *info; /* the folder on sys.path, and the .dist-info or .egg-info in it */
} wf_dist;

typedef WF_LIST(wf_dist) wf_dists;

/* Lists them in the order of sys.path, including those that are shadowed. */
wf_dists wf_dists_list(wf_scope *s, const wf_python *python);

/* Returns the distribution of that name that Python would find, or NULL. */
const wf_dist *wf_dists_find(const wf_dists *dists, const char *name);

/* Returns the text of a file in the .dist-info, or NULL. */
const char *wf_dist_info(wf_scope *s, const wf_dist *dist, const char *name);
#define wf_dist_receipt(s, dist) wf_json_peek(s, wf_path_join(s, (dist)->info, WF_RECEIPT))

/* Whether setuptools or distutils installed it in their old way, which leaves no RECORD. */
bool wf_dist_is_egg(const wf_dist *dist);

/* Returns the name of the tool that installed the distribution, or NULL. */
const char *wf_dist_installer(wf_scope *s, const wf_dist *dist);
/* This is false for an egg too, which does not say where it came from. */
bool wf_dist_is_from_index(wf_scope *s, const wf_dist *dist);
/* The URL of a PEP 610 document as pip spells it, with its commit and its subdirectory; or NULL. */
const char *wf_direct_url(wf_scope *s, const cJSON *origin);
/* Returns advice for the user on installing it again from where it came. */
const char *wf_dist_reinstall_advice(wf_scope *s, const wf_dist *dist);

/* Returns its Requires-Dist headers, or an egg's requires.txt in the same form. */
wf_strings wf_dist_requires(wf_scope *s, const wf_dist *dist);

/* Reads its RECORD, with the paths made absolute and sorted. */
int wf_dist_files(wf_scope *s, wf_record *files, const wf_dist *dist);

/* The files of a wheel or an installed distribution. Libraries are named but not yet read. */

typedef struct {
    const char *folder;
    wf_strings names; /* relative to it; none if they are unknown */
} wf_contents;

wf_contents wf_wheel_contents(wf_scope *s, const wf_wheel *wheel);
wf_contents wf_dist_contents(wf_scope *s, const wf_dist *dist);

/* Whether there is nothing but the .dist-info. */
bool wf_contents_are_empty(wf_scope *s, const wf_contents *contents);

/* Whether there are GPU sources, and Python code that would compile them. */
bool wf_contents_can_compile(wf_scope *s, const wf_contents *contents);

/* `site` is where the wheel would be installed. */
wf_libraries wf_wheel_libraries(wf_scope *s, const wf_wheel *wheel, const char *site,
                                const char *os);
/* The system whose libraries count in a wheel with these tags. For a pure one, it is the host's. */
const char *wf_wheel_system(const wf_tags *tags, const wf_host *host);

/* Libraries are found in the RECORD, or for an editable or an egg by searching its folders. */
wf_libraries wf_dist_libraries(wf_scope *s, const wf_dist *dist);

bool wf_dist_links_torch(wf_scope *s, const wf_dist *dist);

wf_libraries wf_editable_libraries(wf_scope *s, const wf_dist *dist, const char *project);
/* Returns the real paths of an editable's modules and of all files in its packages, sorted. */
wf_strings wf_editable_files(wf_scope *s, const wf_dist *dist, const char *project);

/* Returns the project's folder if the distribution is an editable install, or else NULL. */
const char *wf_dist_editable_folder(wf_scope *s, const wf_dist *dist);

#endif
