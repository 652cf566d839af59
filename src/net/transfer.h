/* One attempt at one HTTP request, through libcurl. Private to net/. */
#ifndef WF_NET_TRANSFER_H
#define WF_NET_TRANSFER_H

#include "net/http.h"

typedef struct wf_connections wf_connections;

/* Keeps connections open between requests. */
wf_connections *wf_connections_open(wf_scope *s, const wf_net_settings *settings);

/*
 * `url` is the request's, as wf_net_reveal gives it. After a failure `retry_after` is the seconds
 * that the server asked for, 0 if another try may help, and negative if none would.
 */
int wf_transfer(wf_scope *s, wf_response *response, double *retry_after,
                wf_connections *connections, const wf_request *request, const char *url);

#endif
