#include "os/thread.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} posix_monitor;

_Static_assert(sizeof(posix_monitor) <= sizeof(wf_monitor), "wf_monitor needs more room");

static posix_monitor *inside(void *monitor)
{
    return monitor;
}

bool wf_os_thread_start(uintptr_t *id, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, run, argument)))
        return false;
    *id = (uintptr_t)thread;
    return true;
}

void wf_os_thread_join(uintptr_t id)
{
    pthread_join((pthread_t)id, NULL);
}

void wf_os_once(bool *is_done, void (*function)(void))
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!*is_done)
        function();
    *is_done = true;
    pthread_mutex_unlock(&lock);
}

void wf_os_monitor_open(wf_monitor *monitor)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&inside(monitor)->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&inside(monitor)->lock, NULL);
}

void wf_os_monitor_close(void *monitor)
{
    pthread_cond_destroy(&inside(monitor)->changed);
    pthread_mutex_destroy(&inside(monitor)->lock);
}

void wf_monitor_enter(wf_monitor *monitor)
{
    pthread_mutex_lock(&inside(monitor)->lock);
}

void wf_monitor_leave(wf_monitor *monitor, bool has_changed)
{
    pthread_mutex_unlock(&inside(monitor)->lock);
    if (has_changed)
        wf_monitor_wake(monitor);
}

void wf_monitor_wake(wf_monitor *monitor)
{
    pthread_cond_broadcast(&inside(monitor)->changed);
}

void wf_os_monitor_wait(wf_monitor *monitor, int milliseconds)
{
    enum { BILLION = 1000000000 };
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += milliseconds * 1000000L;
    until.tv_sec += until.tv_nsec / BILLION;
    until.tv_nsec %= BILLION;
    pthread_cond_timedwait(&inside(monitor)->changed, &inside(monitor)->lock, &until);
}
