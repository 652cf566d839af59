/*
 * Threads. Each has a scope and an error message of its own, and shares only what it is handed.
 * Its events reach the caller through the thread that waits for it.
 */
#ifndef WF_BASE_THREAD_H
#define WF_BASE_THREAD_H

#include "base/text.h"
#include "os/thread.h"

typedef struct wf_thread wf_thread;
typedef WF_LIST(wf_thread *) wf_threads;
typedef int wf_thread_work(wf_scope *s, void *context);

/* Closing the scope cancels the thread and waits for it, so `context` must last as long. */
int wf_thread_start(wf_scope *s, wf_threads *threads, wf_thread_work *work, void *context);
/* Until all have ended, or one has failed: its failure becomes ours. */
int wf_threads_wait(wf_scope *s, const wf_threads *threads);

typedef int wf_task(wf_scope *s, void *context, size_t index);
/* Does the task for each index below `count`, on up to `most` threads, and waits for them all. */
int wf_work_side_by_side(wf_scope *s, size_t most, size_t count, wf_task *task, void *context);

/* It lasts as long as the scope. */
void wf_monitor_open(wf_scope *s, wf_monitor *monitor);
/* Waits for a change, or for a moment. Returns false once this thread has been cancelled. */
bool wf_monitor_wait(wf_scope *s, wf_monitor *monitor);

#endif
