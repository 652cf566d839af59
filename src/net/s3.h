/* Where an S3 bucket is and who may use it, by the variables of AWS's own tools. */
#ifndef WF_NET_S3_H
#define WF_NET_S3_H

#include "net/http.h"

#define WF_S3_SCHEME "s3://"

/* Its id and secret are NULL where none is set. */
wf_aws_login wf_s3_login(void);

/* For "s3://BUCKET/PREFIX", whose prefix is taken as it is written. `endpoint` may be NULL. */
int wf_s3_url(wf_scope *s, const char **url, const char *location, const char *region,
              const char *endpoint);

#endif
