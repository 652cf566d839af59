#include "net/transfer.h"

#include "base/file.h"
#include "base/units.h"
#include "net/session.h"
#include "net/url.h"
#include "os/thread.h"

#include <time.h>

static void keep_header(char *value, size_t room, const char *name, wf_bytes line)
{
    size_t length = strlen(name);
    if (line.size <= length || !wf_start_equal_any_case(line.data, name, length))
        return;
    while (length < line.size && (line.data[length] == ' ' || line.data[length] == '\t'))
        length++;
    size_t kept = WF_MIN(line.size - length, room - 1);
    memcpy(value, line.data + length, kept);
    value[kept] = '\0';
    value[strcspn(value, "\r\n")] = '\0';
}

static void read_sizes(wf_head *head, wf_bytes line)
{
    char range[128] = "", length[32] = "";
    keep_header(range, sizeof range, "content-range:", line);
    keep_header(length, sizeof length, "content-length:", line);
    const char *first = wf_after(range, " "),
               *total = head->is_part ? wf_after(range, "/") : length;
    if (first && head->is_part)
        wf_skip_number(&first, &head->first);
    if (total && *total)
        wf_skip_number(&total, &head->total_size);
}

void wf_head_read_line(wf_head *head, long status, wf_bytes line)
{
    char location[sizeof "http:"] = "";
    if (wf_bytes_start_with(line, "HTTP/"))
        *head = (wf_head){0};
    head->is_part = status == 206;
    keep_header(head->etag, sizeof head->etag, "etag:", line);
    keep_header(head->modified, sizeof head->modified, "last-modified:", line);
    keep_header(head->link, sizeof head->link, "link:", line);
    keep_header(head->type, sizeof head->type, "content-type:", line);
    keep_header(head->quota, sizeof head->quota, "x-ratelimit-remaining:", line);
    keep_header(head->quota_reset, sizeof head->quota_reset, "x-ratelimit-reset:", line);
    keep_header(head->bucket_region, sizeof head->bucket_region, "x-amz-bucket-region:", line);
    keep_header(location, sizeof location, "location:", line);
    read_sizes(head, line);
    head->redirects_to_http |= status / 100 == 3 && wf_equal_any_case(location, "http:");
}

enum { OPTIONAL_TIMEOUT = 8, MAX_REDIRECTS = 10, MOST_CONNECTIONS = 16 };
enum { ATTEMPTS = 4 };
static const double SHORT_WAIT = 5, USUAL_WAIT = 60, LONGEST_WAIT = 60;

struct wf_pool {
    CURLM *multi;
    const wf_net_settings *settings;
    const char *ca_bundle;
};

/* Callbacks must not allocate in a scope: running out would jump over libcurl's frames. */
struct wf_transfer {
    wf_pool *pool;
    const wf_net *net;
    CURL *curl;
    const char *url; /* as it was sent */
    wf_request request;
    wf_receiver *receiver;
    void *context;
    int upload; /* or -1 */
    char *body;
    size_t body_size, body_room;
    struct curl_slist *headers;

    wf_head head;
    char error[CURL_ERROR_SIZE];
    uint64_t received;
    bool has_ended, too_large, range_ignored, downgraded, had_login, has_location;
    bool lacks_memory;
    CURLcode result;
};

/* The self-contained program has no path built in, and must find each distribution's. */
static const char *system_ca_bundle(void)
{
    static const char *const paths[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    for (size_t i = 0; i < WF_COUNT(paths); i++)
        if (wf_is_file(paths[i]))
            return paths[i];
    return NULL;
}

static void close_multi(void *multi)
{
    curl_multi_cleanup(multi);
}

static CURLcode start_result;

static void start_libcurl(void)
{
    start_result = curl_global_init(CURL_GLOBAL_DEFAULT);
}

int wf_pool_open(wf_scope *s, wf_pool **opened, const wf_net_settings *settings)
{
    static bool is_started;
    wf_os_once(&is_started, start_libcurl);
    if (start_result != CURLE_OK)
        return wf_fail(s, WHEELFIT_FAILED, "cannot start libcurl: %s",
                       curl_easy_strerror(start_result));
    wf_pool *pool = *opened = WF_NEW(s, wf_pool);
    *pool = (wf_pool){wf_require(s, curl_multi_init()), settings,
                      settings->ca_bundle ? settings->ca_bundle : system_ca_bundle()};
    wf_defer(s, close_multi, pool->multi);
    /* Ranges go side by side to get more than one connection's speed. */
    curl_multi_setopt(pool->multi, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
    curl_multi_setopt(pool->multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, (long)MOST_CONNECTIONS);
    curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, (long)MOST_CONNECTIONS);
    return WHEELFIT_OK;
}

void wf_pool_step(wf_pool *pool, double seconds)
{
    int count;
    curl_multi_poll(pool->multi, NULL, 0, (int)(seconds * 1000), NULL);
    curl_multi_perform(pool->multi, &count);
    for (const CURLMsg *news; (news = curl_multi_info_read(pool->multi, &count));) {
        char *owner = NULL;
        curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &owner);
        wf_transfer *t = (wf_transfer *)owner;
        t->result = news->data.result;
        t->has_ended = true;
    }
}

static long status_of(const wf_transfer *t)
{
    long status = 0;
    curl_easy_getinfo(t->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static const char *current_url(const wf_transfer *t)
{
    const char *url = NULL;
    curl_easy_getinfo(t->curl, CURLINFO_EFFECTIVE_URL, &url);
    return url ? url : "";
}

static bool has_scheme(const char *url, const char *scheme)
{
    return wf_start_equal_any_case(url, scheme, strlen(scheme));
}

static void set_trust(wf_transfer *t, bool is_trusted)
{
    curl_easy_setopt(t->curl, CURLOPT_SSL_VERIFYPEER, is_trusted ? 0L : 1L);
    curl_easy_setopt(t->curl, CURLOPT_SSL_VERIFYHOST, is_trusted ? 0L : 2L);
}

/* Trust is a host's, and does not pass to the one that it redirects to. */
static void follow_trust(wf_transfer *t, wf_bytes line)
{
    const wf_strings *hosts = &t->pool->settings->trusted_hosts;
    char location[1024] = "";
    keep_header(location, sizeof location, "location:", line);
    bool names_host = location[strcspn(location, ":/?#")] == ':' || strspn(location, "/\\") > 1;
    if (hosts->count && names_host && status_of(t) / 100 == 3 && !t->has_location)
        set_trust(t, wf_url_is_on(location, hosts));
    /* libcurl follows the first Location header of an answer, so only that one counts. */
    t->has_location = *location || (t->has_location && !wf_bytes_start_with(line, "HTTP/"));
}

/* Nothing else tells whether libcurl has found a login in .netrc. */
static int on_trace(CURL *curl, curl_infotype kind, char *bytes, size_t size, void *user)
{
    static const char header[] = "\nauthorization:";
    wf_transfer *t = user;
    for (size_t i = 0; curl && kind == CURLINFO_HEADER_OUT && i + strlen(header) <= size; i++)
        t->had_login |= wf_start_equal_any_case(bytes + i, header, strlen(header));
    return 0;
}

static size_t on_header(char *line, size_t one, size_t size, void *user)
{
    wf_transfer *t = user;
    wf_head_read_line(&t->head, status_of(t), (wf_bytes){line, size});
    follow_trust(t, (wf_bytes){line, size});
    t->downgraded = t->head.redirects_to_http && has_scheme(current_url(t), "https:");
    return t->downgraded ? 0 : one * size;
}

static bool keep_body(wf_transfer *t, const char *bytes, size_t size)
{
    if (t->body_size + size >= t->body_room) {
        char *larger = realloc(t->body, t->body_room = 2 * (t->body_size + size) + 1);
        if ((t->lacks_memory = !larger))
            return false;
        t->body = larger;
    }
    memcpy(t->body + t->body_size, bytes, size);
    t->body_size += size;
    return true;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *user)
{
    wf_transfer *t = user;
    t->received += size;
    if (t->receiver)
        return t->receiver(t->context, &t->head, bytes, size) ? size : 0;
    t->range_ignored = t->request.range && !t->head.is_part;
    t->too_large = t->request.limit &&
                   WF_MAX(t->received, t->head.is_part ? 0 : t->head.total_size) > t->request.limit;
    return t->range_ignored || t->too_large || !keep_body(t, bytes, size) ? 0 : one * size;
}

static void release(void *resource)
{
    wf_transfer *t = resource;
    curl_multi_remove_handle(t->pool->multi, t->curl);
    curl_easy_cleanup(t->curl);
    curl_slist_free_all(t->headers);
    wf_os_close(&t->upload);
    free(t->body);
}

static void add_header(wf_scope *s, wf_transfer *t, const char *name, const char *value)
{
    if (value)
        t->headers =
            wf_require(s, curl_slist_append(t->headers, wf_format(s, "%s%s", name, value)));
}

static void set_s3(wf_scope *s, wf_transfer *t, const wf_aws_login *login)
{
    /* In a key, "." and ".." are names like any other. */
    curl_easy_setopt(t->curl, CURLOPT_PATH_AS_IS, 1L);
    if (!login->id || !login->secret)
        return;
    /* Our own hash covers the body. */
    add_header(s, t, "x-amz-content-sha256: ", "UNSIGNED-PAYLOAD");
    add_header(s, t, "x-amz-security-token: ", login->token);
#if CURL_AT_LEAST_VERSION(7, 75, 0)
    curl_easy_setopt(t->curl, CURLOPT_AWS_SIGV4, wf_format(s, "aws:amz:%s:s3", login->region));
    curl_easy_setopt(t->curl, CURLOPT_USERNAME, login->id);
    curl_easy_setopt(t->curl, CURLOPT_PASSWORD, login->secret);
#endif
    /* No redirect is followed, since the token would go along to the other server. */
    curl_easy_setopt(t->curl, CURLOPT_MAXREDIRS, 0L);
}

static size_t on_upload(char *bytes, size_t one, size_t size, void *file)
{
    ptrdiff_t got = wf_os_read(*(int *)file, bytes, one * size);
    return got < 0 ? CURL_READFUNC_ABORT : (size_t)got;
}

static void set_upload(wf_transfer *t, const char *path)
{
    t->upload = wf_os_open(path, WF_OPEN_READ, 0);
    curl_easy_setopt(t->curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(t->curl, CURLOPT_READFUNCTION, on_upload);
    curl_easy_setopt(t->curl, CURLOPT_READDATA, &t->upload);
    curl_easy_setopt(t->curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)wf_file_size(path));
    curl_easy_setopt(t->curl, CURLOPT_MAXREDIRS, 0L);
}

static void set_request(wf_scope *s, wf_transfer *t, const char *url)
{
    const wf_request *request = &t->request;
    /* A token is for the publisher, not for a mirror that stands in for it. */
    if (!wf_equal(wf_url_origin(s, url), wf_url_origin(s, request->url)))
        t->request.token = NULL;
    /* libcurl sends Authorization, and credentials from the URL, to the first host alone. */
    add_header(s, t, "Authorization: Bearer ", request->token);
    add_header(s, t, "Accept: ", request->accept);
    add_header(s, t, "If-None-Match: ", request->etag);
    add_header(s, t, "If-Range: ", request->range ? request->if_range : NULL);
    if (request->aws)
        set_s3(s, t, request->aws);
    if (request->upload)
        set_upload(t, request->upload);
    curl_easy_setopt(t->curl, CURLOPT_HTTPHEADER, t->headers);
    curl_easy_setopt(t->curl, CURLOPT_URL, url);
    curl_easy_setopt(t->curl, CURLOPT_RANGE, request->range);
    if (!request->range && !t->receiver)
        curl_easy_setopt(t->curl, CURLOPT_ACCEPT_ENCODING, "");

    set_trust(t, wf_url_is_on(wf_url_origin(s, url), &t->pool->settings->trusted_hosts));
    if (request->may_be_forbidden) {
        curl_easy_setopt(t->curl, CURLOPT_DEBUGFUNCTION, on_trace);
        curl_easy_setopt(t->curl, CURLOPT_DEBUGDATA, t);
        curl_easy_setopt(t->curl, CURLOPT_VERBOSE, 1L);
    }

    bool secure = has_scheme(url, "https:");
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(t->curl, CURLOPT_PROTOCOLS_STR, secure ? "https" : "http,https");
#else
    curl_easy_setopt(t->curl, CURLOPT_PROTOCOLS, CURLPROTO_HTTPS | (secure ? 0L : CURLPROTO_HTTP));
#endif
}

static void set_common_options(wf_transfer *t)
{
    CURL *curl = t->curl;
    const wf_net_settings *settings = t->pool->settings;
    const char *ca_bundle = t->pool->ca_bundle;
    long timeout = t->request.is_optional ? OPTIONAL_TIMEOUT : WF_USUAL_TIMEOUT;
    if (settings->timeout)
        timeout = (long)settings->timeout;
    else if (t->request.patience)
        timeout = (long)t->request.patience;
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "wheelfit/" WHEELFIT_VERSION);
    curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    curl_easy_setopt(curl, CURLOPT_NETRC_FILE, getenv("NETRC"));
    curl_easy_setopt(curl, CURLOPT_PROXY, settings->proxy);
    curl_easy_setopt(curl, CURLOPT_NOPROXY, settings->no_proxy);
    curl_easy_setopt(curl, CURLOPT_SSLCERT, settings->client_cert);
    if (ca_bundle)
        curl_easy_setopt(curl, wf_is_folder(ca_bundle) ? CURLOPT_CAPATH : CURLOPT_CAINFO,
                         ca_bundle);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, (long)WF_MAX(t->request.slowest, 1));
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L * 1024);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, t);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, t->error);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, t);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, t);
}

wf_transfer *wf_transfer_start(wf_scope *s, wf_pool *pool, const wf_net *net,
                               const wf_request *request, wf_receiver *receiver, void *context)
{
    wf_transfer *t = WF_NEW(s, wf_transfer);
    *t = (wf_transfer){.pool = pool,
                       .net = net,
                       .url = wf_net_reveal(s, net, request->url),
                       .curl = wf_require(s, curl_easy_init()),
                       .request = *request,
                       .upload = -1,
                       .receiver = receiver,
                       .context = context};
    wf_defer(s, release, t);
    set_common_options(t);
    set_request(s, t, t->url);
    return wf_require(s, curl_multi_add_handle(pool->multi, t->curl) == CURLM_OK ? t : NULL);
}

bool wf_transfer_has_ended(const wf_transfer *transfer)
{
    return transfer->has_ended;
}

const char *wf_transfer_place(wf_scope *s, const wf_transfer *transfer)
{
    long redirects = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_REDIRECT_COUNT, &redirects);
    return wf_copy(s, redirects ? wf_url_strip_credentials(s, NULL, current_url(transfer))
                                : transfer->request.url);
}

/* The seconds that a rate limit lasts, by the headers that GitHub documents; 0 if it is none. */
static double rate_limit(const wf_transfer *t)
{
    long status = status_of(t);
    curl_off_t asked = 0;
    uint64_t reset;
    if (status != 403 && status != 429)
        return 0;
    curl_easy_getinfo(t->curl, CURLINFO_RETRY_AFTER, &asked);
    if (asked > 0)
        return (double)asked;
    if (wf_equal(t->head.quota, "0") &&
        wf_skip_number(&(const char *){t->head.quota_reset}, &reset))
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

/* The seconds to wait before another try, or negative. The server may have `asked` for some. */
static double pause_after(const wf_transfer *t, unsigned attempt, double asked, bool is_limited)
{
    double usual = 0.1 * attempt * attempt;
    if (attempt >= ATTEMPTS || !(is_limited || may_pass(t->result, status_of(t))))
        return -1;
    if (!t->request.is_optional)
        return asked <= LONGEST_WAIT ? WF_MAX(asked, usual) : -1;
    /*
     * A healthy S3 answers 500 or 503, or hangs up, now and then. AWS asks for another try after a
     * random pause, so that a build's many compilers do not all come back at once.
     */
    bool is_silent = t->result == CURLE_COULDNT_CONNECT || t->result == CURLE_OPERATION_TIMEDOUT;
    unsigned char chance = 0;
    if (!t->request.aws || is_silent || asked > SHORT_WAIT || !wf_os_random(&chance, 1))
        return -1;
    return WF_MAX(asked, usual * (0.5 + chance / 255.0));
}

static void add_hints(wf_scope *s, const wf_transfer *t)
{
    if (t->result == CURLE_PEER_FAILED_VERIFICATION)
        wf_add_hint(s, "name a private CA's certificate with --cert, SSL_CERT_FILE or PIP_CERT");
    if (status_of(t) == 401)
        wf_add_hint(s, "its login is missing or wrong: give one in the URL, in .netrc or with "
                       "--keyring-provider");
}

static int explain(wf_scope *s, double *pause, const wf_transfer *t, unsigned attempt)
{
    const wf_request *request = &t->request;
    if (t->too_large)
        return wf_fail(s, WHEELFIT_INVALID, "%s is larger than the limit of %s", request->url,
                       wf_size_text(s, request->limit));
    curl_off_t asked = 0;
    curl_easy_getinfo(t->curl, CURLINFO_RETRY_AFTER, &asked);
    double limit = request->may_be_limited ? rate_limit(t) : 0, wait = WF_MAX((double)asked, limit);
    *pause = WF_MAX(*pause, pause_after(t, attempt, wait, limit > 0));

    const char *cause = *t->error ? t->error : curl_easy_strerror(t->result);
    const char *region = t->head.bucket_region;
    if (t->downgraded)
        cause = "the server redirects from HTTPS to HTTP";
    else if (request->aws && *region && !wf_equal(region, request->aws->region))
        cause = wf_format(s, "the bucket is in %s; set AWS_REGION to that", region);
    else if (t->result == CURLE_HTTP_RETURNED_ERROR || t->result == CURLE_OK)
        cause = wf_format(s, "the server answered %ld", status_of(t));
    if (wait > LONGEST_WAIT)
        cause = wf_format(s, "%s, and asks to wait %s", cause, wf_duration_text(s, wait));
    wf_set_error(s, "cannot %s %s: %s", request->upload ? "write" : "fetch", request->url, cause);
    add_hints(s, t);
    return WHEELFIT_NETWORK;
}

/* libcurl takes a redirect that names no place, as S3's 301 does, for the answer. */
static bool has_failed(const wf_transfer *t)
{
    return t->result != CURLE_OK ||
           (status_of(t) / 100 == 3 && !(status_of(t) == 304 && t->request.etag));
}

static wf_response respond(wf_scope *s, const wf_transfer *t)
{
    wf_outcome outcome = t->head.is_part ? WF_PART : WF_WHOLE;
    return (wf_response){
        .outcome = status_of(t) == 304 ? WF_UNCHANGED : outcome,
        .body = {wf_copy_bytes(s, t->body ? t->body : "", t->body_size), t->body_size},
        .total_size = t->head.is_part ? t->head.total_size : t->received,
        .url = wf_transfer_place(s, t),
        .code = status_of(t),
        .type = *t->head.type ? wf_copy(s, t->head.type) : NULL,
        .etag = *t->head.etag ? wf_copy(s, t->head.etag) : NULL,
        .link = *t->head.link ? wf_copy(s, t->head.link) : NULL,
    };
}

int wf_transfer_finish(wf_scope *s, wf_response *response, double *pause, const wf_transfer *t,
                       unsigned attempt)
{
    const wf_request *request = &t->request;
    long status = status_of(t);
    if (t->lacks_memory)
        wf_require(s, NULL);
    *pause = -1;
    *response = (wf_response){.code = status};
    if (status == 401) {
        wf_net_sign_in(s, t->net, request);
        if (!wf_equal(t->url, wf_net_reveal(s, t->net, request->url))) {
            *pause = 0;
            return explain(s, pause, t, attempt);
        }
    }
    if (t->range_ignored || (request->range && (status == 416 || status == 501)))
        *response = (wf_response){.outcome = WF_RANGE_IGNORED};
    else if (request->may_be_missing &&
             (status == 404 || status == 410 || (status == 403 && request->may_be_forbidden) ||
              (status == 401 && request->may_be_unauthorized)))
        *response = (wf_response){.outcome = WF_MISSING, .code = status, .had_login = t->had_login};
    else if (request->may_be_limited && rate_limit(t) > (attempt < ATTEMPTS ? SHORT_WAIT : 0))
        *response = (wf_response){.outcome = WF_RATE_LIMITED, .retry_after = rate_limit(t)};
    else if (has_failed(t))
        return explain(s, pause, t, attempt);
    else
        *response = respond(s, t);
    return WHEELFIT_OK;
}
