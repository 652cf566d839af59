#include "base/spool.h"

#include "base/file.h"
#include "base/thread.h"

enum { BLOCKS = 8, BLOCK_SIZE = 512 * 1024 };

struct wf_spool {
    int fd;
    const char *path;
    wf_hash *hash;
    wf_threads writer;
    char *blocks;
    size_t sizes[BLOCKS], pending; /* the second is in the block being filled */

    wf_monitor monitor;
    uint64_t filled, written; /* blocks */
    bool is_finished, has_failed;
};

static int write_blocks(wf_scope *s, void *context)
{
    wf_spool *spool = context;
    for (;;) {
        wf_monitor_enter(&spool->monitor);
        while (spool->written == spool->filled && !spool->is_finished &&
               wf_monitor_wait(s, &spool->monitor))
            continue;
        bool is_empty = spool->written == spool->filled;
        wf_monitor_leave(&spool->monitor, false);
        if (is_empty)
            return wf_check_cancel(s);

        size_t place = spool->written % BLOCKS;
        const char *block = spool->blocks + place * BLOCK_SIZE;
        if (spool->hash)
            wf_hash_add(spool->hash, block, spool->sizes[place]);
        int status = wf_write_all(spool->fd, block, spool->sizes[place])
                         ? WHEELFIT_OK
                         : wf_fail_errno(s, "cannot write %s", spool->path);
        wf_monitor_enter(&spool->monitor);
        spool->written++;
        spool->has_failed = status != WHEELFIT_OK;
        wf_monitor_leave(&spool->monitor, true);
        WF_TRY(status);
    }
}

int wf_spool_open(wf_scope *s, wf_spool **spool, int fd, const char *path, wf_hash *hash)
{
    wf_spool *self = *spool = WF_NEW(s, wf_spool);
    *self = (wf_spool){
        .fd = fd, .path = path, .hash = hash, .blocks = wf_alloc(s, (size_t)BLOCKS * BLOCK_SIZE)};
    wf_monitor_open(s, &self->monitor);
    return wf_thread_start(s, &self->writer, write_blocks, self);
}

static int hand_over(wf_scope *s, wf_spool *spool, bool is_last)
{
    spool->sizes[spool->filled % BLOCKS] = spool->pending;
    spool->pending = 0;
    wf_monitor_enter(&spool->monitor);
    spool->filled++;
    spool->is_finished = is_last;
    pthread_cond_broadcast(&spool->monitor.changed);
    while (spool->filled - spool->written == BLOCKS && !spool->has_failed &&
           wf_monitor_wait(s, &spool->monitor))
        continue;
    bool has_failed = spool->has_failed;
    wf_monitor_leave(&spool->monitor, false);
    return has_failed || is_last ? wf_threads_wait(s, &spool->writer) : wf_check_cancel(s);
}

int wf_spool_write(wf_scope *s, wf_spool *spool, const void *bytes, size_t size)
{
    for (const char *at = bytes, *end = at + size; at < end;) {
        size_t part = WF_MIN((size_t)(end - at), BLOCK_SIZE - spool->pending);
        memcpy(spool->blocks + spool->filled % BLOCKS * BLOCK_SIZE + spool->pending, at, part);
        at += part;
        if ((spool->pending += part) == BLOCK_SIZE)
            WF_TRY(hand_over(s, spool, false));
    }
    return WHEELFIT_OK;
}

int wf_spool_finish(wf_scope *s, wf_spool *spool)
{
    return hand_over(s, spool, true);
}
