/* What an attempt that has ended means: an answer, an error, or another try after a pause. */
#include "base/units.h"
#include "net/session.h"
#include "net/transfer.h"

#include <time.h>

enum { ATTEMPTS = 4 };
static const double SHORT_WAIT = 5, USUAL_WAIT = 60, LONGEST_WAIT = 60;

/* The seconds that a rate limit lasts, by the headers that GitHub documents; 0 if it is none. */
static double rate_limit(const wf_transfer *t)
{
    uint64_t reset;
    if (t->status != 403 && t->status != 429)
        return 0;
    if (t->retry_after > 0)
        return (double)t->retry_after;
    if (wf_equal(t->head.quota, "0") &&
        wf_skip_number(&(const char *){t->head.quota_reset}, &reset))
        return WF_MAX((double)reset - (double)time(NULL), 1);
    return t->status == 429 ? USUAL_WAIT : 0;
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
    if (attempt >= ATTEMPTS || !(is_limited || may_pass(t->result, t->status)))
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

static int explain(wf_scope *s, double *pause, const wf_transfer *t, unsigned attempt)
{
    const wf_request *request = &t->request;
    if (t->too_large)
        return wf_fail(s, WHEELFIT_INVALID, "%s is larger than the limit of %s", request->url,
                       wf_size_text(s, request->limit));
    double limit = request->may_be_limited ? rate_limit(t) : 0,
           wait = WF_MAX((double)t->retry_after, limit);
    *pause = WF_MAX(*pause, pause_after(t, attempt, wait, limit > 0));

    const char *cause = *t->error ? t->error : curl_easy_strerror(t->result);
    const char *region = t->head.bucket_region;
    if (t->downgraded)
        cause = "the server redirects from HTTPS to HTTP";
    else if (request->aws && *region && !wf_equal(region, request->aws->region))
        cause = wf_format(s, "the bucket is in %s; set AWS_REGION to that", region);
    else if (t->result == CURLE_HTTP_RETURNED_ERROR || t->result == CURLE_OK)
        cause = wf_format(s, "the server answered %ld", t->status);
    if (wait > LONGEST_WAIT)
        cause = wf_format(s, "%s, and asks to wait %s", cause, wf_duration_text(s, wait));
    wf_set_error(s, "cannot %s %s: %s", request->upload ? "write" : "fetch", request->url, cause);
    if (t->result == CURLE_PEER_FAILED_VERIFICATION)
        wf_add_hint(s, "name a private CA's certificate with --cert, SSL_CERT_FILE or PIP_CERT");
    if (t->status == 401)
        wf_add_hint(s, "its login is missing or wrong: give one in the URL, in .netrc or with "
                       "--keyring-provider");
    return WHEELFIT_NETWORK;
}

/* libcurl takes a redirect that names no place, as S3's 301 does, for the answer. */
static bool has_failed(const wf_transfer *t)
{
    return t->result != CURLE_OK ||
           (t->status / 100 == 3 && !(t->status == 304 && t->request.etag));
}

static wf_response respond(wf_scope *s, const wf_transfer *t)
{
    wf_outcome outcome = t->head.is_part ? WF_PART : WF_WHOLE;
    return (wf_response){
        .outcome = t->status == 304 ? WF_UNCHANGED : outcome,
        .body = {wf_copy_bytes(s, wf_either(t->body, ""), t->body_size), t->body_size},
        .total_size = t->head.is_part ? t->head.total_size : t->received,
        .url = wf_transfer_place(s, t),
        .code = t->status,
        .type = *t->head.type ? wf_copy(s, t->head.type) : NULL,
        .etag = *t->head.etag ? wf_copy(s, t->head.etag) : NULL,
        .link = *t->head.link ? wf_copy(s, t->head.link) : NULL,
    };
}

int wf_transfer_finish(wf_scope *s, wf_response *response, double *pause, const wf_transfer *t,
                       unsigned attempt)
{
    const wf_request *request = &t->request;
    long status = t->status;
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
