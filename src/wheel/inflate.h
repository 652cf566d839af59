/* Raw deflate streams and CRC-32, by ISA-L, which inflates more than twice as fast as zlib. */
#ifndef WF_WHEEL_INFLATE_H
#define WF_WHEEL_INFLATE_H

#include "base/text.h"

typedef struct wf_inflater wf_inflater;

typedef enum { WF_INFLATE_MORE, WF_INFLATE_ENDED, WF_INFLATE_DAMAGED } wf_inflate_state;

wf_inflater *wf_inflater_open(wf_scope *s);
/* Consumes `input`, and turns `size` from the room into what was made. Bytes past the end are
 * damage. */
wf_inflate_state wf_inflate(wf_inflater *inflater, wf_bytes *input, void *output, size_t *size);

uint32_t wf_crc32(uint32_t crc, const void *bytes, size_t size);

#endif
