/* Threads, and the lock by which they share things. */
#ifndef WF_OS_THREAD_H
#define WF_OS_THREAD_H

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool wf_os_thread_start(uintptr_t *id, void *(*run)(void *), void *argument);
void wf_os_thread_join(uintptr_t id);

/* Calls the function unless `is_done`, and sets that. Other threads wait meanwhile. */
void wf_os_once(bool *is_done, void (*function)(void));

/* A lock with one condition. Nothing may allocate in a scope while it is held. */
typedef struct {
    alignas(max_align_t) char room[128];
} wf_monitor;

void wf_os_monitor_open(wf_monitor *monitor);
void wf_os_monitor_close(void *monitor);
void wf_monitor_enter(wf_monitor *monitor);
/* `has_changed` wakes those who wait. */
void wf_monitor_leave(wf_monitor *monitor, bool has_changed);
void wf_monitor_wake(wf_monitor *monitor);
/* Lets go of the lock until the monitor is woken, or the time has passed. */
void wf_os_monitor_wait(wf_monitor *monitor, int milliseconds);

#endif
