/* URLs. Local files are file:// URLs throughout. */
#ifndef WF_NET_URL_H
#define WF_NET_URL_H

#include "base/text.h"

bool wf_is_url(const char *text);

/* A URL as it is, or a path as a file:// URL. */
const char *wf_url_from_location(wf_scope *s, const char *location);

/* The path that a file:// URL names; NULL for any other. */
const char *wf_url_local_path(wf_scope *s, const char *url);

/* `link` as seen from the page at `base`, without its fragment; NULL if it is malformed. */
const char *wf_url_resolve(wf_scope *s, const char *base, const char *link);

/* The last part of the path, decoded. A "+" stays a "+". */
const char *wf_url_filename(wf_scope *s, const char *url);

/* The fields after "#", as in "#egg=name&subdirectory=lib". Their values are decoded. */
typedef struct {
    const char *key, *value;
} wf_url_field;
typedef WF_LIST(wf_url_field) wf_url_fields;

wf_url_fields wf_url_fragment(wf_scope *s, const char *url);
/* The value of the first with that key, or NULL. */
const char *wf_url_fragment_value(wf_scope *s, const char *url, const char *key);

/* Adds one, whose value must be encoded already. A NULL value adds nothing. */
const char *wf_url_with_field(wf_scope *s, const char *url, const char *key, const char *value);
/* "https://host:port/", without credentials. */
const char *wf_url_origin(wf_scope *s, const char *url);

/* The URL without its "user:password@", which goes to `credentials` (else NULL) if asked for. */
const char *wf_url_strip_credentials(wf_scope *s, const char **credentials, const char *url);

/* "user:password", escaped for a URL. `password` may be NULL. */
const char *wf_url_credentials(wf_scope *s, const char *user, const char *password);
/* Puts the credentials into the URL, in place of any that it has. */
const char *wf_url_with_credentials(wf_scope *s, const char *url, const char *credentials);
/* Escapes all but letters, digits, "-._~" and the `kept` characters. */
const char *wf_url_encode(wf_scope *s, const char *text, const char *kept);
const char *wf_url_decode(wf_scope *s, const char *text);

/* How far two URLs are the same. */
size_t wf_url_shared_length(const char *a, const char *b);
/* Whether it is on one of these, each a "host" or a "host:port". It allocates nothing. */
bool wf_url_is_on(const char *url, const wf_strings *hosts);

#endif
