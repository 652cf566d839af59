#include "wheel/inflate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

struct wf_inflater {
    struct inflate_state state;
};

wf_inflater *wf_inflater_open(wf_scope *s)
{
    /* Zeroing its 85 KiB would take longer than inflating a small file. */
    wf_inflater *inflater = wf_require(s, malloc(sizeof *inflater));
    wf_defer(s, free, inflater);
    isal_inflate_init(&inflater->state);
    return inflater;
}

wf_inflate_state wf_inflate(wf_inflater *inflater, wf_bytes *input, void *output, size_t *size)
{
    struct inflate_state *state = &inflater->state;
    state->next_in = (uint8_t *)input->data;
    state->avail_in = (uint32_t)input->size;
    state->next_out = output;
    state->avail_out = (uint32_t)*size;
    int result = isal_inflate(state);
    *input = wf_bytes_from(*input, input->size - state->avail_in);
    *size -= state->avail_out;
    if (result != ISAL_DECOMP_OK)
        return WF_INFLATE_DAMAGED;
    if (state->block_state != ISAL_BLOCK_FINISH)
        return WF_INFLATE_MORE;
    /* ISA-L reads ahead and keeps those bits, so input may be left even when none is. */
    return input->size || state->read_in_length >= 8 ? WF_INFLATE_DAMAGED : WF_INFLATE_ENDED;
}

uint32_t wf_crc32(uint32_t crc, const void *bytes, size_t size)
{
    return crc32_gzip_refl(crc, bytes, size);
}
