/* Reading the headers of an HTTP answer. Private to net/. */
#ifndef WF_NET_HEAD_H
#define WF_NET_HEAD_H

#include "base/text.h"

/* Each text is empty if its header was not sent, and cut if it was too long. */
typedef struct {
    bool is_part;
    uint64_t first, total_size; /* the second is 0 if unknown */
    char etag[256], modified[64], link[4096], type[128];
    char quota[32], quota_reset[32]; /* of a rate limit */
    bool redirects_to_http;
} wf_head;

/*
 * Takes in one line of an answer with `status`; a status line starts afresh. It allocates nothing,
 * so it may run inside libcurl.
 */
void wf_head_read_line(wf_head *head, long status, wf_bytes line);

#endif
