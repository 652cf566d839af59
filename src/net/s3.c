#include "net/s3.h"

#include "base/process.h"
#include "net/url.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyz" WF_DIGITS "-"

wf_aws_login wf_s3_login(void)
{
    const char *region = wf_either(wf_getenv("AWS_REGION"), wf_getenv("AWS_DEFAULT_REGION"));
    return (wf_aws_login){
        wf_either(region, "us-east-1"), wf_getenv("AWS_ACCESS_KEY_ID"),
        wf_getenv("AWS_SECRET_ACCESS_KEY"), wf_getenv("AWS_SESSION_TOKEN"),
        wf_either(wf_getenv("AWS_ENDPOINT_URL_S3"), wf_getenv("AWS_ENDPOINT_URL"))};
}

/* Each of AWS's partitions has its own domain, as its SDKs' partitions.json lists them. */
static const char *domain_of(const char *region)
{
    static const struct {
        const char *prefix, *domain;
    } partitions[] = {
        {"cn-", "amazonaws.com.cn"},    {"eusc-", "amazonaws.eu"},
        {"us-iso-", "c2s.ic.gov"},      {"us-isob-", "sc2s.sgov.gov"},
        {"eu-isoe-", "cloud.adc-e.uk"}, {"us-isof-", "csp.hci.ic.gov"},
    };
    for (size_t i = 0; i < WF_COUNT(partitions); i++)
        if (wf_starts_with(region, partitions[i].prefix))
            return partitions[i].domain;
    return "amazonaws.com";
}

/* S3's certificates cover one label before its own name, so a bucket with a dot cannot be that. */
static bool can_be_host_label(const char *bucket)
{
    size_t length = strlen(bucket);
    return wf_made_of(bucket, HOST_CHARACTERS) && length >= 3 && length <= 63 && *bucket != '-' &&
           bucket[length - 1] != '-';
}

int wf_s3_url(wf_scope *s, const char **url, const char *location, const char *region,
              const char *endpoint)
{
    const char *place = location + strlen(WF_S3_SCHEME), *bucket = wf_copy_until(s, place, "/");
    /* The signature is over the key in just this encoding, and libcurl signs what it is given. */
    const char *prefix = wf_url_encode(s, place + strlen(bucket), "/");
    if (!wf_made_of(bucket, WF_LETTERS WF_DIGITS ".-_"))
        return wf_fail(s, WHEELFIT_USAGE, "%s does not start with the name of a bucket", location);
    if (endpoint) {
        *url = wf_format(s, "%s%s%s%s", endpoint, wf_ends_with(endpoint, "/") ? "" : "/", bucket,
                         prefix);
        return WHEELFIT_OK;
    }
    if (!wf_made_of(region, HOST_CHARACTERS))
        return wf_fail(s, WHEELFIT_USAGE, "`%s` is not the name of an AWS region", region);
    const char *host = wf_format(s, "s3.%s.%s", region, domain_of(region));
    *url = can_be_host_label(bucket) ? wf_format(s, "https://%s.%s%s", bucket, host, prefix)
                                     : wf_format(s, "https://%s/%s%s", host, bucket, prefix);
    return WHEELFIT_OK;
}
