/* Processes and signals, and the pipes and local sockets between processes. */
#ifndef WF_OS_PROCESS_H
#define WF_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int wf_pid;

/* A process that is ended by one of these has the status 128 + its number, as under a shell. */
enum {
    WF_SIGKILL = 9,
    WF_SIGPIPE = 13,
    WF_SIGTERM = 15,
    WF_SIGCONT = 18,
    WF_SIGSTOP = 19,
    WF_SIGXFSZ = 25,
};

/* With neither flag, the child leads a process group of its own. */
typedef struct {
    const char *const *argv, *const *variables; /* the latter are its whole environment */
    const char *folder;                         /* or NULL for ours */
    int input, output, errors; /* -1 shares ours, but a child with its own output gets no input */
    bool is_foreground, new_session;
} wf_spawn;

/* Returns -1 if the program cannot be started. */
wf_pid wf_os_spawn(const wf_spawn *child);
/* Returns whether the child has ended, and then sets its status and the signal that killed it. */
bool wf_os_reap(wf_pid pid, int *status, int *signal);
/* A negative `pid` stands for the group that it leads. */
void wf_os_kill(wf_pid pid, int signal);
const char *wf_os_signal_name(int signal);

/*
 * Starts the user's own command, with our folder and streams, and passes our signals on to it so
 * that it behaves as if it had been started directly. It is looked up on the PATH that it is given.
 * If it cannot be run it says so and ends with status 126 or 127, as under a shell.
 */
wf_pid wf_relay_start(const wf_spawn *command);
/* Whoever waits for the command calls this, to send it the signals that have come since. */
void wf_relay_deliver(wf_pid pid);
void wf_relay_stop(void *unused);
/* Handlers belong to a whole process, so no signal is relayed unless the program allows it. */
void wf_relay_allow(void);

/* Calls `handler` on Ctrl-C, a hang-up or a request to end. NULL restores the default. */
void wf_os_on_interrupt(void (*handler)(int signal));
/* Keeps the signal from ending this process, and leaves it as it was for children. */
void wf_os_disregard(int signal);
void wf_os_die_of(int signal);
/* Replaces this process, and so returns only on failure. */
void wf_os_exec(const char *program, const char *const *argv);

wf_pid wf_os_own_pid(void);
wf_pid wf_os_parent_pid(void);

typedef struct {
    wf_pid group;
    uint64_t resident;
    uint64_t anonymous; /* the part of it that the kernel does not count as available */
} wf_usage;

/*
 * The memory of this process, and of each that is in the session or in one of the `groups`, which
 * end with 0. The caller frees the array.
 */
wf_usage *wf_os_usages(size_t *count, wf_pid session, const wf_pid *groups);
/* Kills every process of the session, stopped ones too. */
void wf_os_kill_session(wf_pid session);

/* A pipe that we read from a child, and one that we fill with wf_os_send. */
bool wf_os_output_pipe(int *ours, int *theirs);
bool wf_os_input_pipe(int *ours, int *theirs);

/* Local sockets that keep messages whole. A name is no path, and leaves no file behind. */
int wf_os_listen(const char *name);
/* Takes a waiting connection if there is one from this user, and turns other users away. */
int wf_os_accept(int listener);
int wf_os_connect(const char *name);
/* These return how many bytes they moved. A peer that has gone raises no signal. */
ptrdiff_t wf_os_send(int fd, const void *bytes, size_t size, bool may_wait);
ptrdiff_t wf_os_receive(int fd, void *bytes, size_t size);

typedef struct {
    int fd; /* -1 is passed over */
    bool is_ready;
} wf_watch;

/*
 * Waits until one of them can be read or has been closed, and returns whether any is. A signal cuts
 * the wait short. A negative time has no end.
 */
bool wf_os_wait_readable(wf_watch *watches, size_t count, int milliseconds);

#endif
