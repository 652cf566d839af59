/* What all the requests of a command share: settings, mirrors and logins. Private to net/. */
#ifndef WF_NET_SESSION_H
#define WF_NET_SESSION_H

#include "base/table.h"
#include "net/http.h"

typedef struct wf_keyring wf_keyring;

struct rewrite {
    const char *from, *to;
};

struct login {
    const char *url, *origin, *credentials;
};

struct wf_net {
    wf_scope *scope;
    wf_net_settings settings;
    WF_LIST(struct rewrite) mirrors;
    WF_LIST(struct login) logins;
    wf_table named; /* URLs; see wf_net_name */
    wf_keyring *keyring;
    struct wf_pool *pool; /* opened at the first request */
};

bool wf_net_has_login(wf_scope *s, const wf_net *net, const char *url);
/* Looks in the keyring for the login that this request lacks. */
void wf_net_sign_in(wf_scope *s, const wf_net *net, const wf_request *request);

/* Logins from Python's keyring, held in memory alone. Any thread may ask. */

wf_keyring *wf_keyring_open(wf_scope *s, const wf_keyring_settings *settings);

/* Asks once for each `service`, which is an index or an origin. `user` may be NULL. */
void wf_keyring_ask(wf_scope *s, wf_keyring *keyring, const char *service, const char *user);

/* "user:password", as in a URL, from the nearest service that has been asked for; or NULL. */
const char *wf_keyring_recall(wf_keyring *keyring, const char *url);

#endif
