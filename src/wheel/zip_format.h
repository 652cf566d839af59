/* What zip.c and zip_extract.c share of the zip format (PKWARE's APPNOTE). */
#ifndef WF_WHEEL_ZIP_FORMAT_H
#define WF_WHEEL_ZIP_FORMAT_H

#include "base/bytes.h"
#include "wheel/zip.h"

enum { WF_ZIP_STORED = 0, WF_ZIP_DEFLATED = 8 };

#define wf_zip_damaged(s, ...) wf_fail(s, WHEELFIT_INVALID, __VA_ARGS__)

int wf_zip_read_bytes(wf_scope *s, wf_bytes *bytes, const wf_zip *zip, uint64_t offset,
                      uint64_t size);

/* Replaces each saturated field, in order, from the ZIP64 record among the `extra` fields. */
bool wf_zip_widen(wf_bytes extra, uint64_t *const *fields, size_t count);

#endif
