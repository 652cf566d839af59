/* A file that one thread fills, chunk by chunk and in any order, while others read what is there.
 */
#ifndef WF_NET_ARRIVAL_H
#define WF_NET_ARRIVAL_H

#include "base/thread.h"

#define WF_CHUNK ((uint64_t)4 << 20)
#define WF_LARGEST_DOWNLOAD (16384 * WF_CHUNK)

typedef struct {
    const char *path;
    int fd;

    wf_monitor monitor; /* guards the rest, which only the filling thread changes */
    uint64_t size;      /* 0 until it is known */
    uint32_t *filled;   /* the bytes at the start of each chunk */
    bool has_ended;
    atomic_uint_fast64_t wanted; /* an offset that a reader waits for out of turn */
} wf_arrival;

int wf_arrival_open(wf_scope *s, wf_arrival **arrival, const char *path);

/* For the filling thread. None allocates. The bytes must continue what their chunk has. */
bool wf_arrival_write(wf_arrival *arrival, uint64_t offset, const char *bytes, size_t size);
void wf_arrival_mark(wf_arrival *arrival, uint64_t offset, uint64_t size);
void wf_arrival_set_size(wf_arrival *arrival, uint64_t size);
void wf_arrival_end(wf_arrival *arrival);
/* The first offset from this one on that has not arrived. */
uint64_t wf_arrival_gap(const wf_arrival *arrival, uint64_t offset);

/* For readers. Both wait, and fail if the filling ends short of what they need. */
int wf_arrival_size(wf_scope *s, uint64_t *size, wf_arrival *arrival);
int wf_arrival_read(wf_scope *s, void *bytes, void *arrival, uint64_t offset, size_t size);

#endif
