/*
 * Paths for builds, which paste them unquoted into shell commands, makefiles and PATH. Where the
 * cache's own would not survive that, a private folder of the user's stands in.
 */
#ifndef WF_STORE_PLAIN_PATH_H
#define WF_STORE_PLAIN_PATH_H

#include "store/store.h"

/* Returns the same cache, by way of a link if need be. The link is the same from run to run. */
wf_store wf_store_by_plain_path(wf_scope *s, const wf_store *store);

/* Returns the folder to build `name` in. A link would not do, since builds resolve links. */
const char *wf_store_plain_build_folder(wf_scope *s, const wf_store *store, const char *name);

#endif
