/* Where a package says its source is kept, and what a release is called there. No I/O. */
#ifndef WF_CATALOG_PROJECT_LINKS_H
#define WF_CATALOG_PROJECT_LINKS_H

#include "net/git.h"
#include "pep/version.h"

typedef WF_LIST(wf_git_location) wf_git_locations;

/* The HTTP(S) repositories that a METADATA or PKG-INFO may mean, the likeliest first. */
wf_git_locations wf_metadata_repositories(wf_scope *s, const char *metadata);

/* Such as v1.2.3, 1.2.3 or NAME-1.2.3; NULL if there is none. */
const wf_git_tag *wf_release_tag(wf_scope *s, const wf_git_tags *tags, const char *name,
                                 const wf_version *version);

#endif
