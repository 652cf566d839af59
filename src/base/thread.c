#include "base/thread.h"

#include <stdio.h>

enum { MOMENT_MS = 20, MOST_NOTES = 8 };

typedef struct {
    wheelfit_event event;
    char message[512];
} event_copy;

struct wf_thread {
    wf_caller caller;
    wf_thread_work *work;
    void *context;
    uintptr_t id;
    wf_monitor *monitor; /* shared with the other threads of its list; guards what follows */
    bool has_ended;
    int status;
    event_copy progress, notes[MOST_NOTES];
    size_t note_count;
};

void wf_monitor_open(wf_scope *s, wf_monitor *monitor)
{
    wf_os_monitor_open(monitor);
    wf_defer(s, wf_os_monitor_close, monitor);
}

bool wf_monitor_wait(wf_scope *s, wf_monitor *monitor)
{
    wf_os_monitor_wait(monitor, MOMENT_MS);
    return !wf_scope_caller(s)->cancelled;
}

/* Notes that find no room are dropped. */
static void post(const wheelfit_event *event, void *user)
{
    wf_thread *thread = user;
    wf_monitor_enter(thread->monitor);
    event_copy *slot = NULL;
    if (event->kind == WHEELFIT_EVENT_PROGRESS)
        slot = &thread->progress;
    else if (thread->note_count < MOST_NOTES)
        slot = &thread->notes[thread->note_count++];
    if (slot) {
        slot->event = *event;
        snprintf(slot->message, sizeof slot->message, "%s", event->message);
    }
    wf_monitor_leave(thread->monitor, false);
}

static int work_or_run_out(wf_scope *s, wf_thread *thread)
{
    if (!s || setjmp(thread->caller.exhausted)) {
        thread->caller.error = (wf_error){.message = "out of memory"};
        return WHEELFIT_RESOURCES;
    }
    return thread->work(s, thread->context);
}

static void *run(void *argument)
{
    wf_thread *thread = argument;
    wf_scope *s = wf_scope_root(&thread->caller);
    int status = work_or_run_out(s, thread);
    wf_scope_close(s);
    wf_monitor_enter(thread->monitor);
    thread->status = status;
    thread->has_ended = true;
    wf_monitor_leave(thread->monitor, true);
    return NULL;
}

static void stop(void *resource)
{
    wf_thread *thread = resource;
    thread->caller.cancelled = true;
    wf_os_thread_join(thread->id);
}

int wf_thread_start(wf_scope *s, wf_threads *threads, wf_thread_work *work, void *context)
{
    wf_thread *thread = WF_MAKE(s, wf_thread, {.on_event = post}, work, .context = context);
    thread->caller.user = thread;
    thread->monitor = threads->count ? threads->items[0]->monitor : WF_NEW(s, wf_monitor);
    if (!threads->count)
        wf_monitor_open(s, thread->monitor);
    if (!wf_os_thread_start(&thread->id, run, thread))
        return wf_fail_errno(s, "cannot start a thread");
    wf_defer(s, stop, thread);
    WF_PUSH(s, threads, thread);
    return WHEELFIT_OK;
}

/* The progress of all shows as one, in the words of the one with the most left to do. */
static void relay_events(wf_scope *s, const wf_threads *threads)
{
    event_copy shown = {0}, notes[MOST_NOTES];
    uint64_t done = 0, total = 0, most_left = 0;
    WF_EACH (item, *threads) {
        wf_thread *thread = *item;
        const wheelfit_event *progress = &thread->progress.event;
        wf_monitor_enter(thread->monitor);
        size_t count = thread->note_count;
        memcpy(notes, thread->notes, count * sizeof *notes);
        thread->note_count = 0;
        done += progress->done;
        total += progress->total;
        if (!thread->has_ended && progress->done && progress->total - progress->done >= most_left) {
            most_left = progress->total - progress->done;
            shown = thread->progress;
        }
        wf_monitor_leave(thread->monitor, false);
        for (size_t i = 0; i < count; i++)
            wf_emit(s, notes[i].event.kind, "%s", notes[i].message);
    }
    if (*shown.message)
        wf_progress(s, done, total, shown.message);
}

int wf_threads_wait(wf_scope *s, const wf_threads *threads)
{
    for (size_t running = threads->count; running;) {
        wf_monitor *monitor = threads->items[0]->monitor;
        const wf_thread *failed = NULL;
        running = 0;
        wf_monitor_enter(monitor);
        WF_EACH (thread, *threads) {
            running += !(*thread)->has_ended;
            failed = !failed && (*thread)->status ? *thread : failed;
        }
        if (running && !failed)
            wf_monitor_wait(s, monitor);
        wf_monitor_leave(monitor, false);
        relay_events(s, threads);
        WF_TRY(wf_check_cancel(s));
        if (failed)
            return wf_fail_with(s, failed->status, &failed->caller.error);
    }
    return WHEELFIT_OK;
}

typedef struct {
    wf_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
} queue;

static int work_through(wf_scope *s, void *context)
{
    queue *q = context;
    for (size_t index; (index = q->next++) < q->count;) {
        WF_SCOPE(scratch, s);
        WF_TRY(q->task(scratch, q->context, index));
    }
    return WHEELFIT_OK;
}

int wf_work_side_by_side(wf_scope *s, size_t most, size_t count, wf_task *task, void *context)
{
    queue q = {task, context, .count = count};
    WF_SCOPE(running, s);
    if (WF_MIN(most, count) < 2)
        return work_through(running, &q);
    wf_threads threads = {0};
    while (threads.count < WF_MIN(most, count))
        WF_TRY(wf_thread_start(running, &threads, work_through, &q));
    return wf_threads_wait(running, &threads);
}
