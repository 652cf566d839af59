/* Getting a candidate's bytes, verified, by way of the cache. */
#ifndef WF_WHEEL_CACHE_H
#define WF_WHEEL_CACHE_H

#include "fit/candidate.h"
#include "net/http.h"
#include "store/store.h"
#include "wheel/wheel.h"

typedef struct {
    const char *path, *sha256;
} wf_archive;

/* A wheel's or an sdist's archive. A published hash and size are checked. */
int wf_fetch_archive(wf_scope *s, wf_archive *archive, wf_net *net, const wf_store *store,
                     const wf_candidate *candidate);

/* The wheel, unpacked. */
int wf_fetch_wheel(wf_scope *s, wf_wheel *wheel, wf_net *net, const wf_store *store,
                   const wf_candidate *candidate);

/* Saves copying a wheel that is already on the cache's file system. Sets its hash. */
int wf_admit_archive(wf_scope *s, wf_candidate *local, const wf_store *store);

/* The unpacked wheel if an earlier run left it in the cache. Never downloads. */
bool wf_recall_wheel(wf_scope *s, wf_wheel *wheel, const wf_store *store,
                     const wf_candidate *candidate);

#endif
