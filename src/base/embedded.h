/* Files compiled into the library: the index, the probe kernel and the Python helpers. */
#ifndef WF_BASE_EMBEDDED_H
#define WF_BASE_EMBEDDED_H

#include "base/json.h"

typedef struct {
    const char *path; /* in the source tree */
    wf_bytes content;
} wf_embedded_file;

/* Written by tools/embed. Ends with a NULL path. */
extern const wf_embedded_file wf_embedded_files[];

static inline const char *wf_embedded_text(const char *path)
{
    for (const wf_embedded_file *file = wf_embedded_files; file->path; file++)
        if (wf_equal(file->path, path))
            return file->content.data;
    return "";
}

static inline const cJSON *wf_embedded_json(wf_scope *s, const char *path, const char *key)
{
    return wf_json_get(wf_json_peek_text(s, wf_embedded_text(path)), key);
}

#endif
