#include "net/url.h"

#include "base/path.h"
#include <curl/curl.h>

static size_t scheme_length(const char *text)
{
    if (wf_starts_with(text, "https://"))
        return strlen("https://");
    size_t length = strspn(text, WF_LETTERS WF_DIGITS "+-.");
    return length && wf_starts_with(text + length, "://") ? length + strlen("://") : 0;
}

bool wf_is_url(const char *text)
{
    return scheme_length(text) > 0;
}

const char *wf_url_encode(wf_scope *s, const char *text, const char *kept)
{
    wf_buffer encoded = {0};
    for (const char *c = text; *c; c++) {
        if (wf_is_one_of(*c, WF_LETTERS WF_DIGITS "-._~") || wf_is_one_of(*c, kept))
            wf_append_bytes(s, &encoded, c, 1);
        else
            wf_appendf(s, &encoded, "%%%02X", (unsigned char)*c);
    }
    return wf_buffer_text(&encoded);
}

const char *wf_url_from_location(wf_scope *s, const char *location)
{
    if (wf_is_url(location))
        return location;
    const char *path = wf_path_absolute(s, location);
    /* Windows has file:///C:/folder, and file://server/share for a network path. */
    if (*path != '/')
        return wf_format(s, "file:///%s", wf_url_encode(s, path, "/+:"));
    wf_skip(&path, "//");
    return wf_format(s, "file://%s", wf_url_encode(s, path, "/+"));
}

static const char *decode(char *text)
{
    for (char *at = text; (at = strchr(at, '%')); at++) {
        bool is_escape = wf_is_one_of(at[1], WF_HEX_DIGITS) && wf_is_one_of(at[2], WF_HEX_DIGITS);
        long byte = is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : 0;
        if (byte) {
            *at = (char)byte;
            memmove(at + 1, at + 3, strlen(at + 3) + 1);
        }
    }
    return text;
}

const char *wf_url_decode(wf_scope *s, const char *text)
{
    return decode(wf_copy(s, text));
}

const char *wf_url_local_path(wf_scope *s, const char *url)
{
    if (!wf_skip(&url, "file://"))
        return NULL;
    wf_skip(&url, "localhost");
    const char *path = decode(wf_copy_until(s, url, "?#"));
    if (WF_ON_WINDOWS && *path == '/' && path[1] && path[2] == ':')
        return path + 1;
    return WF_ON_WINDOWS && !wf_path_is_absolute(path) ? wf_format(s, "//%s", path) : path;
}

static void free_parsed(void *parsed)
{
    curl_url_cleanup(parsed);
}

const char *wf_url_resolve(wf_scope *s, const char *base, const char *link)
{
    WF_SCOPE(scratch, s);
    link = wf_copy_until(scratch, link, "#");
    if (strchr(link, ' '))
        link = wf_replace(scratch, link, " ", "%20");
    if (!*link || wf_has_control_character(link))
        return NULL;
    if (wf_is_url(link))
        return wf_copy(s, link);

    /* A bare file name, as nearly every relative link is, need not be parsed. */
    const char *slash = strrchr(base, '/');
    if (!strpbrk(link, "/:?") && *link != '.' && !strpbrk(base, "?#") && slash &&
        slash > base + scheme_length(base))
        return wf_format(s, "%.*s/%s", (int)(slash - base), base, link);

    CURLU *parsed = wf_require(scratch, curl_url());
    wf_defer(scratch, free_parsed, parsed);
    char *resolved;
    if (curl_url_set(parsed, CURLUPART_URL, base, 0) != CURLUE_OK ||
        curl_url_set(parsed, CURLUPART_URL, link, 0) != CURLUE_OK ||
        curl_url_get(parsed, CURLUPART_URL, &resolved, 0) != CURLUE_OK)
        return NULL;
    wf_defer(scratch, curl_free, resolved);
    return wf_copy(s, resolved);
}

const char *wf_url_filename(wf_scope *s, const char *url)
{
    const char *end = url + strcspn(url, "?#"),
               *slash = wf_find_last(url, '/', (size_t)(end - url));
    const char *name = slash ? slash + 1 : url;
    return decode(wf_copy_bytes(s, name, (size_t)(end - name)));
}

wf_url_fields wf_url_fragment(wf_scope *s, const char *url)
{
    wf_url_fields fields = {0};
    WF_EACH (field, wf_split(s, wf_after(url, "#"), "&#")) {
        const char *value = wf_after(*field, "=");
        if (value)
            WF_PUSH(s, &fields,
                    (wf_url_field){wf_copy_until(s, *field, "="), wf_url_decode(s, value)});
    }
    return fields;
}

const char *wf_url_fragment_value(wf_scope *s, const char *url, const char *key)
{
    wf_url_fields fields = wf_url_fragment(s, url);
    const wf_url_field *found = WF_FIRST(field, fields, wf_equal(field->key, key));
    return found ? found->value : NULL;
}

const char *wf_url_with_field(wf_scope *s, const char *url, const char *key, const char *value)
{
    return value ? wf_format(s, "%s%c%s=%s", url, strchr(url, '#') ? '&' : '#', key, value) : url;
}

const char *wf_url_strip_credentials(wf_scope *s, const char **credentials, const char *url)
{
    size_t scheme = scheme_length(url);
    const char *authority = url + scheme;
    const char *at = scheme ? wf_find_last(authority, '@', strcspn(authority, "/?#")) : NULL;
    if (credentials)
        *credentials = at ? wf_copy_bytes(s, authority, (size_t)(at - authority)) : NULL;
    return at ? wf_format(s, "%.*s%s", (int)scheme, url, at + 1) : url;
}

const char *wf_url_origin(wf_scope *s, const char *url)
{
    url = wf_url_strip_credentials(s, NULL, url);
    size_t scheme = scheme_length(url);
    return wf_format(s, "%.*s/", (int)(scheme + strcspn(url + scheme, "/?#")), url);
}

const char *wf_url_credentials(wf_scope *s, const char *user, const char *password)
{
    return wf_format(s, "%s%s%s", wf_url_encode(s, user, ""), password ? ":" : "",
                     password ? wf_url_encode(s, password, "") : "");
}

const char *wf_url_with_credentials(wf_scope *s, const char *url, const char *credentials)
{
    url = wf_url_strip_credentials(s, NULL, url);
    size_t scheme = scheme_length(url);
    return wf_format(s, "%.*s%s@%s", (int)scheme, url, credentials, url + scheme);
}

size_t wf_url_shared_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

bool wf_url_is_on(const char *url, const wf_strings *hosts)
{
    const char *authority = url + scheme_length(url);
    size_t length = strcspn(authority, "/?#");
    const char *port = wf_find_last(authority, ':', length);
    bool has_port = port && port + 1 + strspn(port + 1, WF_DIGITS) == authority + length;
    size_t name = has_port ? (size_t)(port - authority) : length;
    WF_EACH (host, *hosts) {
        if (strcmp(*host, "*") == 0)
            return true;
        if (authority == url || !wf_start_equal_any_case(*host, authority, name))
            continue;
        const char *rest = *host + name;
        if (!*rest || (has_port ? strlen(*host) == length && !strncmp(rest, port, length - name)
                                : wf_equal(rest, ":443")))
            return true;
    }
    return false;
}
