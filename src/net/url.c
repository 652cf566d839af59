#include "net/url.h"

#include "base/path.h"
#include "base/unicode.h"

#include <curl/curl.h>

static size_t scheme_length(const char *text)
{
    size_t length = strspn(text, WF_LETTERS WF_DIGITS "+-.");
    return length && wf_starts_with(text + length, "://") ? length + strlen("://") : 0;
}

bool wf_is_url(const char *text)
{
    return scheme_length(text) > 0;
}

const char *wf_url_from_location(wf_scope *s, const char *location)
{
    if (wf_is_url(location))
        return location;
    wf_buffer url = {0};
    wf_append(s, &url, "file://");
    for (const char *c = wf_path_absolute(s, location); *c; c++) {
        if (wf_is_one_of(*c, WF_LETTERS WF_DIGITS "/-._~+"))
            wf_append_bytes(s, &url, c, 1);
        else
            wf_append(s, &url, wf_format(s, "%%%02X", (unsigned char)*c));
    }
    return url.data;
}

const char *wf_url_decode(wf_scope *s, const char *text)
{
    char *decoded = wf_copy(s, text), *end = decoded;
    for (; *text; text++) {
        bool escaped = *text == '%' && strspn(text + 1, WF_DIGITS "abcdefABCDEF") >= 2;
        long byte = escaped ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : 0;
        *end++ = (char)(byte ? byte : *text);
        text += byte ? 2 : 0;
    }
    *end = '\0';
    return decoded;
}

const char *wf_url_local_path(wf_scope *s, const char *url)
{
    if (!wf_skip(&url, "file://"))
        return NULL;
    wf_skip(&url, "localhost");
    return wf_url_decode(s, wf_copy_until(s, url, "?#"));
}

static void free_parsed(void *parsed)
{
    curl_url_cleanup(parsed);
}

const char *wf_url_resolve(wf_scope *s, const char *base, const char *link)
{
    WF_SCOPE(scratch, s);
    link = wf_replace(scratch, wf_copy_until(scratch, link, "#"), " ", "%20");
    if (!*link || wf_has_control_character(link))
        return NULL;
    if (wf_is_url(link))
        return wf_copy(s, link);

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
    WF_SCOPE(scratch, s);
    return wf_url_decode(s, wf_path_name(wf_copy_until(scratch, url, "?#")));
}

const char *wf_url_strip_credentials(wf_scope *s, const char **credentials, const char *url)
{
    size_t scheme = scheme_length(url);
    const char *authority = url + scheme;
    const char *at = scheme ? memrchr(authority, '@', strcspn(authority, "/?#")) : NULL;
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
