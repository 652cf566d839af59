/* What all the requests of a command share: settings, mirrors and logins. Private to net/. */
#ifndef WF_NET_SESSION_H
#define WF_NET_SESSION_H

#include "base/table.h"
#include "net/http.h"
#include "net/keyring.h"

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

#endif
