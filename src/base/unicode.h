/* Bytes to text, by iconv. Text is UTF-8 throughout; a path is whatever bytes it has. */
#ifndef WF_BASE_UNICODE_H
#define WF_BASE_UNICODE_H

#include "base/text.h"

/* How many of the first bytes are UTF-8. */
size_t wf_utf8_span(wf_bytes bytes);
bool wf_is_utf8(wf_bytes bytes);
bool wf_has_control_character(const char *text);

/* The charset that a byte order mark names, or NULL. */
const char *wf_marked_charset(wf_bytes bytes);

/*
 * Without any byte order mark. NULL if the bytes are not text in that charset, or if the machine
 * does not know it. They must be followed by a NUL.
 */
const char *wf_decode(wf_scope *s, wf_bytes bytes, const char *charset);

/* By pip's rule for requirements files: a byte order mark, else a "coding:" comment, else UTF-8. */
const char *wf_decode_text(wf_scope *s, wf_bytes bytes);

#endif
