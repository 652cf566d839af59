/*
 * A strict zip reader. It refuses every archive that two readers could read differently: headers
 * that disagree, repeated names, hidden members, links, and data before or after the archive.
 * Every failure to read is WHEELFIT_INVALID.
 */
#ifndef WF_WHEEL_ZIP_H
#define WF_WHEEL_ZIP_H

#include "base/text.h"

/* Where the bytes are: a file, or a server that answers ranges. */
typedef struct {
    int (*read)(wf_scope *s, void *bytes, void *context, uint64_t offset, size_t size);
    void *context;
    uint64_t size;
} wf_zip_source;

typedef struct {
    const char *name;     /* a folder's ends with a slash */
    uint64_t offset, end; /* from its local header to the next one */
    uint64_t packed_size, size;
    uint32_t crc;
    bool deflated, executable;
} wf_zip_member;

typedef struct {
    wf_zip_source source;
    WF_LIST(wf_zip_member) members; /* sorted by name */
} wf_zip;

typedef int wf_zip_sink(wf_scope *s, void *context, const void *bytes, size_t size);

int wf_zip_open(wf_scope *s, wf_zip *zip, wf_zip_source source);
int wf_zip_open_file(wf_scope *s, wf_zip *zip, const char *path);
const wf_zip_member *wf_zip_find(const wf_zip *zip, const char *name);

/* Streams a member to the sink. Its size and CRC are right only if this succeeds. */
int wf_zip_extract(wf_scope *s, const wf_zip *zip, const wf_zip_member *member, wf_zip_sink *sink,
                   void *context);

/* The same with its bytes as they are in the archive, unchecked. */
int wf_zip_copy_packed(wf_scope *s, const wf_zip *zip, const wf_zip_member *member,
                       wf_zip_sink *sink, void *context);
/* Extracts it into a new file, and makes that file's folders. */
int wf_zip_extract_file(wf_scope *s, const wf_zip *zip, const wf_zip_member *member,
                        const char *path);
/* A member that must be there and be small. */
int wf_zip_read_text(wf_scope *s, const char **text, const wf_zip *zip, const char *name);

#endif
