/* What a wheel that wheelfit compiled says of its build, in its .dist-info. */
#ifndef WF_WHEEL_BUILD_RECORD_H
#define WF_WHEEL_BUILD_RECORD_H

#include "fit/needs.h"

#define WF_BUILD_RECORD "wheelfit-build.json"

typedef struct {
    bool exists;
    wf_needs needs;
    wf_strings gpus, without;
    const char *variant; /* or NULL */
    uint64_t gpu_units;  /* 0 too if it is not known */
} wf_build_record;

void wf_build_record_write(wf_json document, const wf_build_record *record);

/* `text` is NULL for a wheel from elsewhere. */
int wf_build_record_parse(wf_scope *s, wf_build_record *record, const char *text);

#endif
