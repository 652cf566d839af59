#ifndef WF_BASE_UNICODE_H
#define WF_BASE_UNICODE_H

#include "base/text.h"

bool wf_is_utf8(wf_bytes bytes);
bool wf_has_control_character(const char *text);
void wf_append_code_point(wf_scope *s, wf_buffer *buffer, uint32_t code_point);

/*
 * A text file as editors and shells save it (UTF-8, with a BOM, or UTF-16), as UTF-8; or NULL.
 * The bytes must be followed by a NUL.
 */
const char *wf_decode_text(wf_scope *s, wf_bytes bytes);

#endif
