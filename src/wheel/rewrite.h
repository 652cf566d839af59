/* A changed copy of a wheel. Members that stay the same are not compressed again. */
#ifndef WF_WHEEL_REWRITE_H
#define WF_WHEEL_REWRITE_H

#include "wheel/wheel.h"

typedef struct {
    const char *name; /* in the archive */
    wf_bytes content;
} wf_new_file;

typedef WF_LIST(wf_new_file) wf_new_files;

typedef struct {
    wf_new_files files;        /* outside the .dist-info; each takes the place of any of its name */
    const wf_version *version; /* or NULL to keep it */
    const char *metadata;      /* in the place of its own; or NULL */
    const char *added_name, *added_text; /* a file for the .dist-info; or NULL */
} wf_wheel_changes;

/* `path` may be `original`. */
int wf_wheel_rewrite(wf_scope *s, const char *path, const char *original,
                     const wf_wheel_changes *changes);

/* Makes the archive of a wheel that exists only unpacked. */
int wf_wheel_pack(wf_scope *s, const char *path, const wf_wheel *wheel);

/* A new one in `folder` with only its .dist-info. `headers` are more lines for METADATA. */
int wf_wheel_write_empty(wf_scope *s, const char **path, const char *folder, const char *name,
                         const wf_version *version, const char *headers);

#endif
