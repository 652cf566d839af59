/* Files compiled into the library: the index, the probe kernel and the Python helpers. */
#ifndef WF_BASE_EMBEDDED_H
#define WF_BASE_EMBEDDED_H

#include "base/text.h"

typedef struct {
    const char *path; /* in the source tree */
    wf_bytes content;
} wf_embedded_file;

/* Written by tools/embed. Ends with a NULL path. */
extern const wf_embedded_file wf_embedded_files[];

const char *wf_embedded_text(const char *path);

#endif
