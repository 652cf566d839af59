/* Fetching over HTTP(S), and from file:// URLs, with retries, mirrors and credentials. */
#ifndef WF_NET_HTTP_H
#define WF_NET_HTTP_H

#include "base/text.h"

enum { WF_USUAL_TIMEOUT = 30 };

typedef struct wf_net wf_net;

/* How to ask a keyring. With neither a program nor a Python, no keyring is asked. */
typedef struct {
    const char *program, *python;
    bool is_eager; /* a user with no password is looked up before any server refuses */
} wf_keyring_settings;

typedef struct {
    wf_strings mirrors; /* "PREFIX=PREFIX" */
    const char *ca_bundle, *client_cert, *proxy;
    const char *no_proxy;     /* in place of the variable of that name; or NULL */
    wf_strings trusted_hosts; /* whose certificates go unchecked */
    wf_keyring_settings keyring;
    uint64_t timeout;   /* seconds of silence; 0 for the usual */
    bool offline;       /* a request that needs a server is WHEELFIT_NETWORK */
    bool reaches_named; /* even so, for the shared cache and the URLs that wf_net_name is given */
} wf_net_settings;

typedef struct {
    const char *region, *id, *secret, *token; /* with no id or no secret, nothing is signed */
    const char *endpoint;                     /* the server that stands in for AWS's; or NULL */
} wf_aws_login;

typedef struct {
    const char *url;
    const char *upload;      /* a file to PUT there; or NULL */
    const char *save_as;     /* a file to write the body to, in place of the response; or NULL */
    const wf_aws_login *aws; /* if it is for S3; else NULL */
    uint64_t patience;       /* seconds, unless the user has set them; 0 for the usual */
    uint64_t slowest;        /* fewer bytes a second count as silence */
    const char *accept, *token, *etag; /* each may be NULL */
    const char *index;                 /* that the page is in, for the keyring; or NULL */
    bool needs_login;                  /* the keyring is asked first */
    const char *range, *if_range;      /* "0-99", and the ETag or date that it holds for */
    uint64_t limit;                    /* on the size of the body; 0 for none */
    bool may_be_missing;               /* 404 is an answer, not a failure */
    bool may_be_forbidden;             /* and 403 means the same */
    bool may_be_unauthorized;          /* and so does 401 */
    bool may_be_limited;               /* a rate limit too long to wait for is an answer too */
    bool is_optional;                  /* worth one short try, and more only if S3 is busy */
} wf_request;

typedef enum {
    WF_WHOLE,
    WF_PART,
    WF_UNCHANGED, /* the ETag still holds */
    WF_MISSING,
    WF_RATE_LIMITED,
    WF_RANGE_IGNORED, /* the body was not read */
} wf_outcome;

typedef struct {
    wf_outcome outcome;
    wf_bytes body;
    uint64_t total_size;            /* of the whole file, also for a part */
    const char *url;                /* after redirects: the base of the body's links */
    long code;                      /* HTTP's status; 0 for a local file */
    const char *etag, *link, *type; /* its headers; each may be NULL */
    double retry_after;             /* seconds until a rate limit ends */
    bool had_login;                 /* with `may_be_forbidden`: the request carried one */
} wf_response;

/* If `status` is a failure to read the body, adds what the server answered. Returns `status`. */
int wf_response_blame(wf_scope *s, const wf_response *response, int status);

/* One of several requests that are made together. Each succeeds or fails by itself. */
typedef struct {
    wf_request request;
    wf_response response;
    int status;
    const wf_error *error; /* if it failed */
} wf_exchange;

int wf_net_open(wf_scope *s, wf_net **net, const wf_net_settings *settings);

/*
 * Returns the URL without its credentials, and keeps them for requests to that origin alone. Every
 * URL from outside passes through here, so that no message or document can show a password.
 */
const char *wf_net_adopt(wf_net *net, const char *url);

/* After mirrors and with its credentials: the URL to hand to another program. */
const char *wf_net_reveal(wf_scope *s, const wf_net *net, const char *url);
/* The path that a file URL stands for once it is revealed; NULL for any other URL. */
const char *wf_net_local_path(wf_scope *s, const wf_net *net, const char *url);
/* Such a URL again, with any login that the keyring has given since. */
const char *wf_net_with_keyring(wf_scope *s, const wf_net *net, const char *url);

/* For a source that the user has named to wheelfit itself, and that pip and uv know nothing of. */
void wf_net_name(wf_net *net, const char *url);
bool wf_net_is_offline(const wf_net *net, const char *url);
/* The seconds of silence after which a server counts as gone. */
uint64_t wf_net_patience(const wf_net *net);
const wf_net_settings *wf_net_settings_of(const wf_net *net);
/* The file that a URL stands for on this machine, or NULL. Offline, NULL is a failure. */
int wf_net_locate(wf_scope *s, const char **path, const wf_net *net, const char *url);

int wf_net_get(wf_scope *s, wf_response *response, wf_net *net, const wf_request *request);
/* Fails only if the caller cancels. */
int wf_net_get_all(wf_scope *s, wf_exchange *exchanges, size_t count, wf_net *net);

#endif
