/* A download in progress: one thread writes its chunks in any order, while others read them. */
#ifndef WF_NET_PARTIAL_FILE_H
#define WF_NET_PARTIAL_FILE_H

#include "base/thread.h"

#define WF_CHUNK ((uint64_t)4 << 20)
#define WF_LARGEST_DOWNLOAD (16384 * WF_CHUNK)

typedef struct {
    const char *path;
    int fd;

    wf_monitor monitor; /* guards the rest, which only the writer changes */
    uint64_t size;      /* 0 until it is known */
    uint32_t *filled;   /* for each chunk, how many of its first bytes are written */
    bool has_ended;
    atomic_uint_fast64_t wanted_offset; /* where a reader waits, ahead of the download */
} wf_partial_file;

int wf_partial_file_open(wf_scope *s, wf_partial_file **partial, const char *path);

/* For the writer. None allocates. The bytes must follow those that their chunk has. */
bool wf_partial_file_write(wf_partial_file *partial, uint64_t offset, const char *bytes,
                           size_t size);
void wf_partial_file_mark_written(wf_partial_file *partial, uint64_t offset, uint64_t size);
void wf_partial_file_set_size(wf_partial_file *partial, uint64_t size);
void wf_partial_file_end(wf_partial_file *partial);
/* The first offset from this one on that has not been written. */
uint64_t wf_partial_file_first_missing(const wf_partial_file *partial, uint64_t offset);

/* Readers call these two. Both wait, and fail if the download ends short of what they need. */
int wf_partial_file_size(wf_scope *s, uint64_t *size, wf_partial_file *partial);
int wf_partial_file_read(wf_scope *s, void *bytes, void *partial, uint64_t offset, size_t size);

#endif
