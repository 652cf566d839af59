/* Single attempts at HTTP requests, several at a time, through libcurl. Private to net/. */
#ifndef WF_NET_TRANSFER_H
#define WF_NET_TRANSFER_H

#include "net/http.h"

#include <curl/curl.h>

/* Each text is empty if its header was not sent, and cut if it was too long. */
typedef struct {
    bool is_part;
    uint64_t first, total_size; /* the second is 0 if unknown */
    char etag[256], modified[64], link[4096], type[128];
    char quota[32], quota_reset[32]; /* of a rate limit */
    char bucket_region[64];          /* S3 names it when it was asked in another */
    bool redirects_to_http;
} wf_head;

/*
 * Takes in one line of an answer with `status`; a status line starts afresh. It allocates nothing,
 * so it may run inside libcurl.
 */
void wf_head_read_line(wf_head *head, long status, wf_bytes line);

typedef struct wf_pool wf_pool;
typedef struct wf_transfer wf_transfer;

/* Takes a body piece by piece; false hangs up. It runs inside libcurl, so it must not allocate. */
typedef bool wf_receiver(void *context, const wf_head *head, const char *bytes, size_t size);

/* A pool serves one thread, and keeps its connections open between requests. */
int wf_pool_open(wf_scope *s, wf_pool **pool, const wf_net_settings *settings);
/* Moves every transfer on, waiting at most `seconds` for one to have news. */
void wf_pool_step(wf_pool *pool, double seconds);

/* Closing the scope hangs up. With no `receiver`, the body goes into the response. */
wf_transfer *wf_transfer_start(wf_scope *s, wf_pool *pool, const wf_net *net,
                               const wf_request *request, wf_receiver *receiver, void *context);
bool wf_transfer_has_ended(const wf_transfer *transfer);
/* Where redirects have led so far, without credentials. */
const char *wf_transfer_place(wf_scope *s, const wf_transfer *transfer);

/*
 * After a failure, `pause` is the seconds to wait before the try after number `attempt`, or
 * negative if no other would help.
 */
int wf_transfer_finish(wf_scope *s, wf_response *response, double *pause,
                       const wf_transfer *transfer, unsigned attempt);

#endif
