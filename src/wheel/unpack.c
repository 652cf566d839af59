#include "wheel/unpack.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/spool.h"
#include "base/thread.h"
#include "base/units.h"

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
    wf_spool *spool; /* for a large file */
} output;

static int write_output(wf_scope *s, void *context, const void *bytes, size_t size)
{
    const output *out = context;
    if (out->spool)
        return wf_spool_write(s, out->spool, bytes, size);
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
        WF_TRY(wf_spool_open(s, &out.spool, out.fd, out.path, out.hash));
    WF_TRY(wf_zip_extract(s, q->zip, member, write_output, &out));
    if (out.spool)
        WF_TRY(wf_spool_finish(s, out.spool));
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
