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

/* Takes a body piece by piece; false hangs up. It runs inside libcurl, so it must not allocate. */
typedef bool wf_receiver(void *context, const wf_head *head, const char *bytes, size_t size);

/* Callbacks must not allocate in a scope: running out would jump over libcurl's frames. */
typedef struct {
    wf_pool *pool;
    const wf_net *net;
    CURL *curl;
    const char *url; /* as it was sent */
    wf_request request;
    wf_receiver *receiver;
    void *context;
    int file; /* that is uploaded, or that the body is saved in; or -1 */
    char *body;
    size_t body_size, body_room;
    struct curl_slist *headers;
    wf_head head;
    char error[CURL_ERROR_SIZE];
    uint64_t received;
    bool has_ended, too_large, range_ignored, downgraded, had_login, has_location, lacks_memory;

    /* These are set once it has ended. */
    CURLcode result;
    long status;
    curl_off_t retry_after; /* in seconds, if the server has asked for a pause */
} wf_transfer;

/* A pool serves one thread, and keeps its connections open between requests. */
int wf_pool_open(wf_scope *s, wf_pool **pool, const wf_net_settings *settings);
/* Moves every transfer on, waiting at most `seconds` for one to have news. */
void wf_pool_step(wf_pool *pool, double seconds);

/* Closing the scope hangs up. With no `receiver`, the body goes into the response. */
wf_transfer *wf_transfer_start(wf_scope *s, wf_pool *pool, const wf_net *net,
                               const wf_request *request, wf_receiver *receiver, void *context);
/* Where redirects have led so far, without credentials. */
const char *wf_transfer_place(wf_scope *s, const wf_transfer *transfer);

/*
 * Says what has come of it (outcome.c). After a failure, `pause` is the seconds to wait before the
 * try after number `attempt`, or negative if no other would help.
 */
int wf_transfer_finish(wf_scope *s, wf_response *response, double *pause,
                       const wf_transfer *transfer, unsigned attempt);

#endif
