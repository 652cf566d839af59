/* Logins from Python's keyring, held in memory alone. Any thread may ask. Private to net/. */
#ifndef WF_NET_KEYRING_H
#define WF_NET_KEYRING_H

#include "net/http.h"

typedef struct wf_keyring wf_keyring;

wf_keyring *wf_keyring_open(wf_scope *s, const wf_keyring_settings *settings);

/* Asks once for each `service`, which is an index or an origin. `user` may be NULL. */
void wf_keyring_ask(wf_scope *s, wf_keyring *keyring, const char *service, const char *user);

/* "user:password", as in a URL, from the nearest service that has been asked for; or NULL. */
const char *wf_keyring_recall(wf_keyring *keyring, const char *url);

#endif
