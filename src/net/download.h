/* Downloading a large file over several connections, resuming what any run left unfinished. */
#ifndef WF_NET_DOWNLOAD_H
#define WF_NET_DOWNLOAD_H

#include "net/http.h"
#include "net/partial_file.h"

typedef struct {
    const char *url, *label;
    const char *sha256; /* as published, or NULL. It is not checked here */
    uint64_t size;      /* as published, or 0 */
    const char *etag;   /* of a copy that the caller has; or NULL */
    bool is_plain;      /* start from nothing, on one connection */
} wf_download_order;

typedef struct {
    bool is_unchanged; /* the ETag still holds, and nothing was downloaded */
    bool is_pieced;    /* from more than one answer */
    bool is_unsized;   /* the server gave no length, so a cut looks like the end */
    bool must_restart; /* it failed because the pieces do not belong together */
    const char *etag;  /* or NULL */
} wf_download_result;

/* Ends the partial file, also after a failure. Any thread may call it. */
int wf_download(wf_scope *s, wf_download_result *result, wf_partial_file *partial,
                const wf_net *net, const wf_download_order *order);
/* Removes a download's file, and the note beside it of how far it got. */
void wf_download_discard(wf_scope *s, const char *path);

#endif
