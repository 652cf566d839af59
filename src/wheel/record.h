/* RECORD: the list of a distribution's files, as CSV. */
#ifndef WF_WHEEL_RECORD_H
#define WF_WHEEL_RECORD_H

#include "base/text.h"

typedef struct {
    const char *path;
    const char *hash; /* "sha256=...", or empty */
    const char *size; /* decimal, or empty */
} wf_record_row;

typedef WF_LIST(wf_record_row) wf_record;

/* Sorted by path. */
int wf_record_parse(wf_scope *s, wf_record *record, const char *text);
const char *wf_record_text(wf_scope *s, const wf_record *record);

/* The row for a file that we wrote ourselves. */
wf_record_row wf_record_row_for(wf_scope *s, const char *path, wf_bytes content);

#endif
