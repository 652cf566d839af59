#include "wheel/unpack.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/thread.h"
#include "base/units.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/statvfs.h>

enum { BLOCKS = 8, BLOCK_SIZE = 512 * 1024 };

/* Writes a large file from a second thread, so that the one that inflates it never waits. */
typedef struct {
    int fd;
    const char *path;
    wf_hash *hash;
    wf_threads writer;
    char *blocks;
    size_t sizes[BLOCKS], pending; /* the second is in the block being filled */

    wf_monitor monitor;
    uint64_t filled, written; /* blocks */
    bool is_finished, has_failed;
} file_spool;

static int write_blocks(wf_scope *s, void *context)
{
    file_spool *spool = context;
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

/* `hash`, which may be NULL, is fed from that thread too. `path` is for messages. */
static int spool_open(wf_scope *s, file_spool **spool, int fd, const char *path, wf_hash *hash)
{
    file_spool *self = *spool = WF_NEW(s, file_spool);
    *self = (file_spool){
        .fd = fd, .path = path, .hash = hash, .blocks = wf_alloc(s, (size_t)BLOCKS * BLOCK_SIZE)};
    wf_monitor_open(s, &self->monitor);
    return wf_thread_start(s, &self->writer, write_blocks, self);
}

static int hand_over(wf_scope *s, file_spool *spool, bool is_last)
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

static int spool_write(wf_scope *s, file_spool *spool, const void *bytes, size_t size)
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

/* Neighbours share a folder, which the kernel locks for each new file; so each takes a run. */
enum { MOST_WORKERS = 4, RUN_FILES = 64 };
#define LARGE_FILE (16 * WF_MIB)

typedef struct {
    const wf_zip *zip;
    const char *folder;
    wf_unpack_tasks tasks;
    WF_LIST(size_t) runs; /* where each starts, and where the last ends */
    atomic_size_t next_run;
} queue;

typedef struct {
    const char *path;
    int fd;
    wf_hash *hash;
    file_spool *spool; /* for a large file */
} output;

static int write_output(wf_scope *s, void *context, const void *bytes, size_t size)
{
    const output *out = context;
    if (out->spool)
        return spool_write(s, out->spool, bytes, size);
    if (out->hash)
        wf_hash_add(out->hash, bytes, size);
    return wf_write_all(out->fd, bytes, size) ? WHEELFIT_OK
                                              : wf_fail_errno(s, "cannot write %s", out->path);
}

static int unpack_member(wf_scope *parent, const queue *q, const wf_unpack_task *task)
{
    WF_SCOPE(s, parent);
    const wf_zip_member *member = task->member;
    output out = {.path = wf_path_join(s, q->folder, member->name)};
    if (task->hash)
        out.hash = wf_hash_start(s, wf_copy_until(s, task->hash, "="));
    WF_TRY(wf_open(s, &out.fd, out.path, O_WRONLY | O_CREAT | O_EXCL,
                   member->executable ? 0777 : 0666));
    if (member->size >= LARGE_FILE)
        WF_TRY(spool_open(s, &out.spool, out.fd, out.path, out.hash));
    WF_TRY(wf_zip_extract(s, q->zip, member, write_output, &out));
    if (out.spool)
        WF_TRY(hand_over(s, out.spool, true));
    if (!wf_flush(out.fd))
        return wf_fail_errno(s, "cannot write %s", out.path);
    if (out.hash &&
        !wf_equal(wf_hash_base64(s, out.hash), wf_copy_until(s, wf_after(task->hash, "="), "=")))
        return wf_fail(s, WHEELFIT_INVALID, "`%s` does not have the hash that RECORD gives",
                       member->name);
    return WHEELFIT_OK;
}

static int work_through(wf_scope *s, void *context)
{
    queue *q = context;
    for (size_t run; (run = q->next_run++) + 1 < q->runs.count;)
        for (size_t i = q->runs.items[run]; i < q->runs.items[run + 1]; i++)
            WF_TRY(unpack_member(s, q, &q->tasks.items[i]));
    return WHEELFIT_OK;
}

static int check_room(wf_scope *s, const wf_unpack_tasks *tasks, const char *folder)
{
    struct statvfs system;
    uint64_t needed = 0;
    WF_EACH (task, *tasks)
        needed += task->member->size;
    WF_TRY(wf_folder_make(s, folder));
    /* Some file systems report no blocks at all. */
    if (statvfs(folder, &system) != 0 || !system.f_blocks ||
        needed / system.f_frsize <= system.f_bfree)
        return WHEELFIT_OK;
    wf_set_error(s, "not enough disk: it unpacks to %s, and the cache has %s free",
                 wf_size_text(s, needed), wf_size_text(s, system.f_bavail * system.f_frsize));
    return wf_hint(s, WHEELFIT_RESOURCES,
                   "run `wheelfit cache prune`, or choose another cache with --cache-dir");
}

/* The order in which they are downloaded. */
static int by_offset(const void *a, const void *b)
{
    return WF_ORDER(((const wf_unpack_task *)a)->member->offset,
                    ((const wf_unpack_task *)b)->member->offset);
}

static void divide(wf_scope *s, queue *q)
{
    uint64_t size = 0;
    WF_PUSH(s, &q->runs, 0);
    for (size_t i = 1; i <= q->tasks.count; i++) {
        size += q->tasks.items[i - 1].member->size;
        if (i == q->tasks.count || size >= LARGE_FILE ||
            i - q->runs.items[q->runs.count - 1] == RUN_FILES) {
            WF_PUSH(s, &q->runs, i);
            size = 0;
        }
    }
}

int wf_unpack_members(wf_scope *s, const wf_zip *zip, wf_unpack_tasks tasks, const char *folder)
{
    WF_SCOPE(work, s);
    WF_TRY(check_room(work, &tasks, folder));
    WF_SORT(tasks, by_offset);
    queue *q = WF_NEW(work, queue);
    *q = (queue){.zip = zip, .folder = folder, .tasks = tasks};
    divide(work, q);

    cpu_set_t cpus;
    size_t workers = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    workers = WF_MIN(WF_MIN(workers, (size_t)MOST_WORKERS), q->runs.count - 1);
    if (workers < 2)
        return work_through(work, q);
    wf_threads threads = {0};
    while (threads.count < workers)
        WF_TRY(wf_thread_start(work, &threads, work_through, q));
    return wf_threads_wait(work, &threads);
}
