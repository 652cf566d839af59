#include "net/transfer.h"

#include "base/file.h"
#include "net/session.h"
#include "net/url.h"
#include "os/thread.h"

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

struct wf_pool {
    CURLM *multi;
    const wf_net_settings *settings;
    const char *ca_bundle;
};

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
    wf_pool *pool = *opened = WF_MAKE(s, wf_pool, wf_require(s, curl_multi_init()), settings,
                                      wf_either(settings->ca_bundle, wf_os_ca_bundle()));
    wf_defer(s, close_multi, pool->multi);
    /* Ranges go side by side to get more than one connection's speed. */
    curl_multi_setopt(pool->multi, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
    curl_multi_setopt(pool->multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, (long)MOST_CONNECTIONS);
    curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, (long)MOST_CONNECTIONS);
    return WHEELFIT_OK;
}

static long status_of(const wf_transfer *t)
{
    long status = 0;
    curl_easy_getinfo(t->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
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
        t->status = status_of(t);
        curl_easy_getinfo(t->curl, CURLINFO_RETRY_AFTER, &t->retry_after);
        t->has_ended = true;
    }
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
    if (t->request.save_as)
        return !t->head.is_part && wf_write_all(t->file, bytes, size);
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
    wf_os_close(&t->file);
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
    t->file = wf_os_open(path, WF_OPEN_READ, 0);
    curl_easy_setopt(t->curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(t->curl, CURLOPT_READFUNCTION, on_upload);
    curl_easy_setopt(t->curl, CURLOPT_READDATA, &t->file);
    curl_easy_setopt(t->curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)wf_file_size(path));
    curl_easy_setopt(t->curl, CURLOPT_MAXREDIRS, 0L);
}

static void set_request(wf_scope *s, wf_transfer *t)
{
    const wf_request *request = &t->request;
    const char *url = t->url;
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
    else if (request->save_as)
        t->file = wf_os_open(request->save_as, WF_OPEN_REPLACE, 0666);
    curl_easy_setopt(t->curl, CURLOPT_HTTPHEADER, t->headers);
    curl_easy_setopt(t->curl, CURLOPT_URL, url);
    curl_easy_setopt(t->curl, CURLOPT_RANGE, request->range);
    if (!request->range && !request->save_as && !t->receiver)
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
    wf_transfer *t =
        WF_MAKE(s, wf_transfer, pool, net, .url = wf_net_reveal(s, net, request->url),
                .request = *request, .receiver = receiver, .context = context, .file = -1);
    t->curl = wf_require(s, curl_easy_init());
    wf_defer(s, release, t);
    set_common_options(t);
    set_request(s, t);
    return wf_require(s, curl_multi_add_handle(pool->multi, t->curl) == CURLM_OK ? t : NULL);
}

const char *wf_transfer_place(wf_scope *s, const wf_transfer *transfer)
{
    long redirects = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_REDIRECT_COUNT, &redirects);
    return wf_copy(s, redirects ? wf_url_strip_credentials(s, NULL, current_url(transfer))
                                : transfer->request.url);
}
