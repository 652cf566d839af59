#include "binary/ld_cache.h"

static const char magic[] = "glibc-ld.so.cache1.1";

enum { COUNT_AT = 20, HEADER_SIZE = 48, ENTRY_SIZE = 24, NAME_AT = 4, PATH_AT = 8 };

wf_strings wf_ld_cache_find(wf_scope *s, wf_bytes cache, const char *name)
{
    wf_strings paths = {0};
    /* Before glibc 2.32, a table in an older format comes first. */
    const char *start = memmem(cache.data, cache.size, magic, sizeof magic - 1);
    if (!start)
        return paths;
    cache = wf_bytes_from(cache, (uint64_t)(start - cache.data));
    wf_bytes entries =
        wf_bytes_slice(cache, HEADER_SIZE, (uint64_t)wf_u32_at(cache, COUNT_AT) * ENTRY_SIZE);
    for (uint64_t at = 0; at < entries.size; at += ENTRY_SIZE) {
        const char *path = wf_string_at(cache, wf_u32_at(entries, at + PATH_AT));
        if (path && wf_equal(wf_string_at(cache, wf_u32_at(entries, at + NAME_AT)), name))
            WF_PUSH(s, &paths, path);
    }
    return paths;
}
