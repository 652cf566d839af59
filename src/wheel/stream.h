/* Compressed files and archives other than wheels, read by libarchive. */
#ifndef WF_WHEEL_STREAM_H
#define WF_WHEEL_STREAM_H

#include "base/text.h"

typedef struct wf_stream wf_stream;

typedef enum {
    WF_TAR_FILE,
    WF_TAR_FOLDER,
    WF_TAR_SYMLINK,
    WF_TAR_HARD_LINK,
    WF_TAR_OTHER
} wf_tar_kind;

typedef struct {
    const char *name;   /* as the archive has it, unchecked; NULL after the last */
    const char *target; /* of a link */
    wf_tar_kind kind;
    uint64_t size, modified; /* the latter in nanoseconds since 1970 */
    bool executable;
} wf_tar_member;

/* Damage is WHEELFIT_INVALID, here and in every read. */
int wf_stream_open_zstd(wf_scope *s, wf_stream **stream, wf_bytes packed);
int wf_stream_open_tar(wf_scope *s, wf_stream **stream, const char *path);
/* A zip, or a tar in any usual compression. */
int wf_stream_open_source(wf_scope *s, wf_stream **stream, const char *path);

int wf_stream_next(wf_scope *s, wf_tar_member *member, wf_stream *stream);
/* More of the content, or of the member's; empty at its end. It lasts until the next call. */
int wf_stream_read(wf_scope *s, wf_bytes *block, wf_stream *stream);

/*
 * Unpacks a zip, or a tar that may be compressed, and writes nothing outside the empty `folder`.
 * Files keep their times and whether they may be run. Devices and pipes are left out.
 */
int wf_extract(wf_scope *s, const char *folder, const char *archive);

#endif
