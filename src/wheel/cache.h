/* Unpacked wheels, by way of the cache. */
#ifndef WF_WHEEL_CACHE_H
#define WF_WHEEL_CACHE_H

#include "wheel/archive.h"

/* It is unpacked while it downloads, and enters the cache once its hash is known to be right. */
int wf_fetch_wheel(wf_scope *s, wf_wheel *wheel, const wf_net *net, const wf_store *store,
                   const wf_candidate *candidate);
/* For one that was made as "files" in a workspace, with a key of its own for a hash. */
int wf_admit_wheel(wf_scope *s, wf_wheel *wheel, const wf_store *store, const wf_wheel *made);
/* Brings several into the cache side by side. */
int wf_prefetch_wheels(wf_scope *s, const wf_net *net, const wf_store *store,
                       const wf_candidates *candidates);
/* Has the wheel unpacked again when it is next wanted. */
void wf_distrust_wheel(wf_scope *s, const wf_store *store, const char *sha256);
/* The unpacked wheel if an earlier run left it in the cache. Never downloads. */
bool wf_recall_wheel(wf_scope *s, wf_wheel *wheel, const wf_store *store,
                     const wf_candidate *candidate);

#endif
