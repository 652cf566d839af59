/* Child processes. A job object holds each with all that it starts, as a process group would. */
#include "os/system.h"
#include "os/windows.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

enum { MOST_CHILDREN = 256 };

typedef struct {
    HANDLE process, job;
    wf_pid pid; /* 0 for a free place */
    int signal; /* that we have sent */
} child_record;

static child_record children[MOST_CHILDREN];
static SRWLOCK children_lock = SRWLOCK_INIT;

/* The caller holds the lock. */
static child_record *find_child(wf_pid pid)
{
    for (child_record *child = children; child < children + MOST_CHILDREN; child++)
        if (child->pid == pid)
            return child;
    return NULL;
}

/* Whatever is in the job ends when we do, even if we are killed. */
static HANDLE job_for(HANDLE process)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    HANDLE job = CreateJobObjectW(NULL, NULL);
    if (wf_succeeded(job &&
                     SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits,
                                             sizeof limits) &&
                     AssignProcessToJobObject(job, process)))
        return job;
    if (job)
        CloseHandle(job);
    return NULL;
}

static bool adopt(const PROCESS_INFORMATION *created)
{
    AcquireSRWLockExclusive(&children_lock);
    child_record *place = find_child(0);
    errno = EAGAIN;
    HANDLE job = place ? job_for(created->hProcess) : NULL;
    if (job)
        *place = (child_record){created->hProcess, job, (wf_pid)created->dwProcessId, 0};
    ReleaseSRWLockExclusive(&children_lock);
    return job;
}

wf_pid wf_os_spawn(const wf_spawn *child)
{
    PROCESS_INFORMATION created;
    /* It must be in its job before it can start anything itself. */
    if (!wf_create_suspended(&created, child))
        return -1;
    bool is_adopted = adopt(&created);
    if (is_adopted) {
        ResumeThread(created.hThread);
    } else {
        TerminateProcess(created.hProcess, EXIT_FAILURE);
        CloseHandle(created.hProcess);
    }
    CloseHandle(created.hThread);
    return is_adopted ? (wf_pid)created.dwProcessId : -1;
}

/* A crash ends a process with the exception's code, which has both high bits set. */
static int signal_of(DWORD code)
{
    enum { FAST_FAILURE = 0x409 };
    if (code == STATUS_CONTROL_C_EXIT)
        return SIGINT;
    if (code == STATUS_ILLEGAL_INSTRUCTION)
        return SIGILL;
    if (code >> 28 != 0xC)
        return 0;
    return (code & 0xFFFF) == FAST_FAILURE ? SIGABRT : SIGSEGV;
}

bool wf_os_reap(wf_pid pid, int *status, int *signal)
{
    DWORD code = EXIT_FAILURE;
    AcquireSRWLockExclusive(&children_lock);
    child_record *child = find_child(pid);
    bool has_ended = !child || WaitForSingleObject(child->process, 0) == WAIT_OBJECT_0;
    if (child && has_ended) {
        GetExitCodeProcess(child->process, &code);
        *signal = child->signal ? child->signal : signal_of(code);
        /* A status above 128 would be taken for a signal's. */
        *status = code < 128 ? (int)code : EXIT_FAILURE;
        if (*signal)
            *status = 128 + *signal;
        CloseHandle(child->process);
        CloseHandle(child->job);
        *child = (child_record){0};
    }
    ReleaseSRWLockExclusive(&children_lock);
    return has_ended;
}

/* Windows cannot ask a process to end, nor stop one, so the other signals do nothing. */
void wf_os_kill(wf_pid pid, int signal)
{
    AcquireSRWLockExclusive(&children_lock);
    child_record *child = pid ? find_child(abs(pid)) : NULL;
    if (child && (signal == WF_SIGKILL || signal == WF_SIGTERM)) {
        child->signal = signal;
        TerminateJobObject(child->job, EXIT_FAILURE);
    }
    ReleaseSRWLockExclusive(&children_lock);
}

const char *wf_os_signal_name(int signal)
{
    switch (signal) {
    case SIGINT:
        return "Interrupt";
    case SIGILL:
        return "Illegal instruction";
    case SIGABRT:
        return "Aborted";
    case SIGSEGV:
        return "Access violation or other exception";
    default:
        return "Killed";
    }
}

static void (*volatile interrupt_handler)(int signal);

/* Windows runs this on a thread of its own. */
static BOOL WINAPI on_console_event(DWORD event)
{
    void (*handler)(int) = interrupt_handler;
    (void)event;
    if (handler)
        handler(SIGINT);
    return handler != NULL;
}

void wf_os_on_interrupt(void (*handler)(int))
{
    interrupt_handler = handler;
    SetConsoleCtrlHandler(on_console_event, handler != NULL);
}

/* Windows has neither of the signals that wheelfit disregards: such a write simply fails. */
void wf_os_disregard(int signal)
{
    (void)signal;
}

void wf_os_die_of(int signal)
{
    exit(signal == SIGINT ? (int)STATUS_CONTROL_C_EXIT : 128 + signal);
}

wf_pid wf_os_own_pid(void)
{
    return (wf_pid)GetCurrentProcessId();
}

bool wf_os_output_pipe(int *ours, int *theirs)
{
    enum { PIPE_SIZE = 1 << 20 };
    HANDLE reader, writer;
    if (!wf_succeeded(CreatePipe(&reader, &writer, NULL, PIPE_SIZE)))
        return false;
    *ours = wf_descriptor_of(reader);
    *theirs = wf_descriptor_of(writer);
    if (*ours < 0)
        wf_os_close(theirs);
    return *theirs >= 0;
}

static bool is_readable(int fd)
{
    DWORD waiting;
    return fd >= 0 && (!PeekNamedPipe(wf_handle_of(fd), NULL, 0, NULL, &waiting, NULL) || waiting);
}

/* Windows cannot wait for a pipe to become readable, so we look every few milliseconds. */
bool wf_os_wait_readable(wf_watch *watches, size_t count, int milliseconds)
{
    for (double end = wf_now() + milliseconds / 1e3;; Sleep(2)) {
        bool is_any_ready = false;
        for (size_t i = 0; i < count; i++)
            is_any_ready |= watches[i].is_ready = is_readable(watches[i].fd);
        if (is_any_ready || (milliseconds >= 0 && wf_now() >= end))
            return is_any_ready;
    }
}
