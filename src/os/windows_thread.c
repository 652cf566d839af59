#include "os/thread.h"
#include "os/windows.h"

#include <process.h>
#include <stdlib.h>

typedef struct {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
} windows_monitor;

_Static_assert(sizeof(windows_monitor) <= sizeof(wf_monitor), "wf_monitor needs more room");

static windows_monitor *inside(void *monitor)
{
    return monitor;
}

typedef struct {
    void *(*run)(void *);
    void *argument;
} task;

static unsigned WINAPI run_task(void *given)
{
    task own = *(task *)given;
    free(given);
    own.run(own.argument);
    return 0;
}

bool wf_os_thread_start(uintptr_t *id, void *(*run)(void *), void *argument)
{
    task *given = malloc(sizeof *given);
    if (!given)
        return false;
    *given = (task){run, argument};
    if (!(*id = _beginthreadex(NULL, 0, run_task, given, 0, NULL)))
        free(given);
    return *id;
}

void wf_os_thread_join(uintptr_t id)
{
    HANDLE thread = (HANDLE)id; // NOLINT(performance-no-int-to-ptr)
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

void wf_os_once(bool *is_done, void (*function)(void))
{
    static SRWLOCK lock = SRWLOCK_INIT;
    AcquireSRWLockExclusive(&lock);
    if (!*is_done)
        function();
    *is_done = true;
    ReleaseSRWLockExclusive(&lock);
}

void wf_os_monitor_open(wf_monitor *monitor)
{
    InitializeSRWLock(&inside(monitor)->lock);
    InitializeConditionVariable(&inside(monitor)->changed);
}

/* Neither part holds anything that must be released. */
void wf_os_monitor_close(void *monitor)
{
    (void)monitor;
}

void wf_monitor_enter(wf_monitor *monitor)
{
    AcquireSRWLockExclusive(&inside(monitor)->lock);
}

void wf_monitor_leave(wf_monitor *monitor, bool has_changed)
{
    ReleaseSRWLockExclusive(&inside(monitor)->lock);
    if (has_changed)
        wf_monitor_wake(monitor);
}

void wf_monitor_wake(wf_monitor *monitor)
{
    WakeAllConditionVariable(&inside(monitor)->changed);
}

void wf_os_monitor_wait(wf_monitor *monitor, int milliseconds)
{
    SleepConditionVariableSRW(&inside(monitor)->changed, &inside(monitor)->lock,
                              (DWORD)milliseconds, 0);
}
