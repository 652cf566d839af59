#include "net/transfer.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/units.h"
#include "net/url.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

enum {
    CONNECT_SECONDS = 20,
    STALL_SECONDS = 60,
    MAX_REDIRECTS = 10,
    SHORT_WAIT = 5,
    USUAL_WAIT = 60
};

struct wf_connections {
    CURL *curl;
    const wf_net_settings *settings;
};

/* Callbacks must not allocate in a scope: running out would jump over libcurl's frames. */
struct transfer {
    wf_scope *s;
    CURL *curl;
    const wf_request *request;
    int fd;
    wf_hash *hash;
    FILE *memory;
    char *body;
    size_t body_size;
    struct curl_slist *headers;
    uint64_t received, total_size;
    double started, reported;
    int write_error;
    bool too_large, range_ignored;
    char etag[256], link[4096], quota[32], quota_reset[32], error[CURL_ERROR_SIZE];
};

static void close_curl(void *curl)
{
    curl_easy_cleanup(curl);
}

wf_connections *wf_connections_open(wf_scope *s, const wf_net_settings *settings)
{
    wf_connections *connections = WF_NEW(s, wf_connections);
    *connections = (wf_connections){wf_require(s, curl_easy_init()), settings};
    wf_defer(s, close_curl, connections->curl);
    return connections;
}

static long status_of(const struct transfer *t)
{
    long status = 0;
    curl_easy_getinfo(t->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static void keep_header(char *value, size_t room, const char *name, const char *line, size_t size)
{
    size_t length = strlen(name);
    if (size <= length || strncasecmp(line, name, length) != 0)
        return;
    while (length < size && line[length] == ' ')
        length++;
    snprintf(value, room, "%.*s", (int)(size - length), line + length);
    value[strcspn(value, "\r\n")] = '\0';
}

static size_t on_header(char *line, size_t one, size_t size, void *user)
{
    struct transfer *t = user;
    if (size > 5 && strncmp(line, "HTTP/", 5) == 0)
        t->etag[0] = t->link[0] = t->quota[0] = t->quota_reset[0] = '\0';
    char range[128] = "";
    keep_header(t->etag, sizeof t->etag, "etag:", line, size);
    keep_header(t->link, sizeof t->link, "link:", line, size);
    keep_header(t->quota, sizeof t->quota, "x-ratelimit-remaining:", line, size);
    keep_header(t->quota_reset, sizeof t->quota_reset, "x-ratelimit-reset:", line, size);
    keep_header(range, sizeof range, "content-range:", line, size);
    const char *total = wf_after(range, "/");
    if (total)
        wf_skip_number(&total, &t->total_size);
    return one * size;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *user)
{
    struct transfer *t = user;
    t->received += size;
    t->range_ignored = t->request->range && status_of(t) == 200;
    t->too_large = t->request->limit && t->received > t->request->limit;
    if (t->range_ignored || t->too_large)
        return 0;
    if (t->memory ? fwrite(bytes, one, size, t->memory) != size
                  : !wf_write_all(t->fd, bytes, size)) {
        t->write_error = errno;
        return 0;
    }
    if (t->hash)
        wf_hash_add(t->hash, bytes, size);
    return size;
}

static int on_progress(void *user, curl_off_t total, curl_off_t done, curl_off_t upload_total,
                       curl_off_t uploaded)
{
    struct transfer *t = user;
    (void)upload_total, (void)uploaded;
    double now = wf_now();
    if (t->request->label && done > 0 && now - t->reported >= 0.1) {
        char message[512];
        snprintf(message, sizeof message, "%s: %.0f of %.0f MiB, %.1f MiB/s", t->request->label,
                 (double)done / WF_MIB, (double)WF_MAX(total, done) / WF_MIB,
                 (double)done / WF_MIB / (now - t->started));
        wf_progress(t->s, (uint64_t)done, (uint64_t)total, message);
        t->reported = now;
    }
    return wf_scope_caller(t->s)->cancelled;
}

static void release(void *resource)
{
    struct transfer *t = resource;
    curl_easy_reset(t->curl);
    curl_slist_free_all(t->headers);
    if (t->memory)
        fclose(t->memory);
    free(t->body);
}

static void add_header(struct transfer *t, const char *name, const char *value)
{
    if (value)
        t->headers =
            wf_require(t->s, curl_slist_append(t->headers, wf_format(t->s, "%s%s", name, value)));
}

static void configure(struct transfer *t, const wf_net_settings *settings, const char *url)
{
    CURL *curl = t->curl;
    const wf_request *request = t->request;
    /* libcurl sends Authorization, and credentials from the URL, to the first host alone. */
    add_header(t, "Authorization: Bearer ", request->token);
    add_header(t, "Accept: ", request->accept);
    add_header(t, "If-None-Match: ", request->etag);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, t->headers);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_RANGE, request->range);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "wheelfit/" WHEELFIT_VERSION);
    curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    curl_easy_setopt(curl, CURLOPT_NETRC_FILE, getenv("NETRC"));
    curl_easy_setopt(curl, CURLOPT_PROXY, settings->proxy);
    if (settings->ca_bundle)
        curl_easy_setopt(curl, wf_is_folder(settings->ca_bundle) ? CURLOPT_CAPATH : CURLOPT_CAINFO,
                         settings->ca_bundle);
    if (!request->range && !request->save_as)
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");

    bool secure = strncasecmp(url, "https:", strlen("https:")) == 0;
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, secure ? "https" : "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, CURLPROTO_HTTPS | (secure ? 0L : CURLPROTO_HTTP));
#endif
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L * 1024);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, t->error);

    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, t);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, t);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, t);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

/* The seconds that a rate limit lasts, by the headers that GitHub documents; 0 if it is none. */
static double rate_limit(const struct transfer *t)
{
    long status = status_of(t);
    curl_off_t asked = 0;
    uint64_t reset;
    if (status != 403 && status != 429)
        return 0;
    curl_easy_getinfo(t->curl, CURLINFO_RETRY_AFTER, &asked);
    if (asked > 0)
        return (double)asked;
    if (wf_equal(t->quota, "0") && wf_skip_number(&(const char *){t->quota_reset}, &reset))
        return WF_MAX((double)reset - (double)time(NULL), 1);
    return status == 429 ? USUAL_WAIT : 0;
}

static bool may_pass(CURLcode result, long status)
{
    if (result == CURLE_HTTP_RETURNED_ERROR)
        return status == 408 || status == 429 || status >= 500;
    return result == CURLE_COULDNT_CONNECT || result == CURLE_OPERATION_TIMEDOUT ||
           result == CURLE_PARTIAL_FILE || result == CURLE_GOT_NOTHING ||
           result == CURLE_RECV_ERROR || result == CURLE_SEND_ERROR || result == CURLE_HTTP2 ||
           result == CURLE_HTTP2_STREAM || result == CURLE_SSL_CONNECT_ERROR;
}

static int explain(const struct transfer *t, double *retry_after, CURLcode result)
{
    wf_scope *s = t->s;
    WF_TRY(wf_check_cancel(s));
    if (t->write_error) {
        errno = t->write_error;
        return wf_fail_errno(s, "cannot store %s", t->request->url);
    }
    if (t->too_large)
        return wf_fail(s, WHEELFIT_INVALID, "%s is larger than the %s expected", t->request->url,
                       wf_size_text(s, t->request->limit));
    if (may_pass(result, status_of(t))) {
        curl_off_t asked = 0;
        curl_easy_getinfo(t->curl, CURLINFO_RETRY_AFTER, &asked);
        *retry_after = (double)WF_MAX(asked, 0);
    }
    if (t->request->may_be_limited && rate_limit(t) > 0)
        *retry_after = rate_limit(t);
    if (result == CURLE_HTTP_RETURNED_ERROR)
        return wf_fail(s, WHEELFIT_NETWORK, "cannot fetch %s: the server answered %ld",
                       t->request->url, status_of(t));
    return wf_fail(s, WHEELFIT_NETWORK, "cannot fetch %s: %s", t->request->url,
                   *t->error ? t->error : curl_easy_strerror(result));
}

static wf_response respond(wf_scope *s, const struct transfer *t)
{
    long status = status_of(t), redirects = 0;
    const char *landed = t->request->url;
    curl_easy_getinfo(t->curl, CURLINFO_REDIRECT_COUNT, &redirects);
    if (redirects)
        curl_easy_getinfo(t->curl, CURLINFO_EFFECTIVE_URL, &landed);
    return (wf_response){
        .outcome = status == 206   ? WF_PART
                   : status == 304 ? WF_UNCHANGED
                                   : WF_WHOLE,
        .body = {wf_copy_bytes(s, t->body ? t->body : "", t->body_size), t->body_size},
        .sha256 = t->hash ? wf_hash_hex(s, t->hash) : NULL,
        .total_size = status == 206 ? t->total_size : t->received,
        .url = wf_copy(s, wf_url_strip_credentials(s, NULL, landed)),
        .etag = *t->etag ? wf_copy(s, t->etag) : NULL,
        .link = *t->link ? wf_copy(s, t->link) : NULL,
    };
}

int wf_transfer(wf_scope *s, wf_response *response, double *retry_after,
                wf_connections *connections, const wf_request *request, const char *url)
{
    WF_SCOPE(scratch, s);
    struct transfer *t = WF_NEW(scratch, struct transfer);
    *t = (struct transfer){.s = scratch, .curl = connections->curl, .request = request};
    t->started = t->reported = wf_now();
    wf_defer(scratch, release, t);
    *retry_after = -1;
    if (request->save_as) {
        WF_TRY(wf_open(scratch, &t->fd, request->save_as, O_WRONLY | O_CREAT | O_TRUNC, 0666));
        t->hash = wf_sha256_start(scratch);
    } else {
        t->memory = wf_require(s, open_memstream(&t->body, &t->body_size));
    }

    configure(t, connections->settings, url);
    CURLcode result = curl_easy_perform(t->curl);
    long status = status_of(t);
    if (t->range_ignored || (request->range && (status == 416 || status == 501)))
        *response = (wf_response){.outcome = WF_RANGE_IGNORED};
    else if (request->may_be_missing && (status == 404 || status == 410))
        *response = (wf_response){.outcome = WF_MISSING};
    else if (request->may_be_limited && rate_limit(t) > SHORT_WAIT)
        *response = (wf_response){.outcome = WF_RATE_LIMITED, .retry_after = rate_limit(t)};
    else if (result != CURLE_OK)
        return explain(t, retry_after, result);
    else if (t->memory && fflush(t->memory) != 0)
        return wf_fail_errno(s, "cannot store %s", request->url);
    else
        *response = respond(s, t);
    return WHEELFIT_OK;
}
