/* Bounded, little-endian access to binary formats. */
#ifndef WF_BASE_BYTES_H
#define WF_BASE_BYTES_H

#include "base/text.h"

static inline bool wf_bytes_hold(wf_bytes bytes, uint64_t offset, uint64_t size)
{
    return offset <= bytes.size && size <= bytes.size - offset;
}

/* Empty unless the whole range is there. */
static inline wf_bytes wf_bytes_slice(wf_bytes bytes, uint64_t offset, uint64_t size)
{
    return wf_bytes_hold(bytes, offset, size) ? (wf_bytes){bytes.data + offset, size}
                                              : (wf_bytes){"", 0};
}

static inline wf_bytes wf_bytes_from(wf_bytes bytes, uint64_t offset)
{
    return wf_bytes_slice(bytes, offset, bytes.size - offset);
}

static inline bool wf_bytes_start_with(wf_bytes bytes, const char *magic)
{
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

/* A number that is out of bounds reads as 0. */
static inline uint64_t wf_number_at(wf_bytes bytes, uint64_t offset, size_t width)
{
    wf_bytes field = wf_bytes_slice(bytes, offset, width);
    uint64_t value = 0;
    for (size_t i = field.size; i > 0; i--)
        value = value << 8 | (unsigned char)field.data[i - 1];
    return value;
}

#define wf_u16_at(bytes, offset) ((uint16_t)wf_number_at(bytes, offset, 2))
#define wf_u32_at(bytes, offset) ((uint32_t)wf_number_at(bytes, offset, 4))
#define wf_u64_at(bytes, offset) wf_number_at(bytes, offset, 8)

/* NULL unless it ends within the bytes. */
static inline const char *wf_string_at(wf_bytes bytes, uint64_t offset)
{
    wf_bytes rest = wf_bytes_from(bytes, offset);
    return memchr(rest.data, '\0', rest.size) ? rest.data : NULL;
}

#endif
