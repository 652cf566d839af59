/* Passes the signals that this process gets on to the user's command. */
#include "os/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127, WITNESS_WAIT_MS = 20 };

static bool is_allowed;
static volatile sig_atomic_t received[NSIG];

/*
 * A signal sent to our whole process group, as Ctrl-C is, has reached the command already and must
 * not be sent again. The kernel does not say how a signal was addressed. So an idle process, the
 * witness, stays in the group with every signal blocked: what is pending there went to the group.
 */
static struct {
    pid_t command, witness;
    sigset_t handled, old_mask;
    struct sigaction old_actions[NSIG];
} relay;

void wf_relay_allow(void)
{
    is_allowed = true;
}

static void note(int signal)
{
    received[signal] = 1;
}

static void die_with(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
}

/* It becomes `sleep`, so that a signal sent to every process named wheelfit does not reach it. */
static pid_t start_witness(void)
{
    sigset_t all, old;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &old);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        die_with(parent);
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            close(fd);
        execlp("sleep", "sleep", "2147483647", (char *)NULL);
        for (;;)
            pause();
    }
    sigprocmask(SIG_SETMASK, &old, NULL);
    return pid;
}

static void end_witness(pid_t witness)
{
    if (witness > 0 && kill(witness, SIGKILL) == 0)
        waitpid(witness, NULL, 0);
}

/* Bit N - 1 stands for signal N. */
static uint64_t pending_signals(pid_t pid)
{
    char path[64], *line = NULL;
    size_t size = 0;
    uint64_t pending = 0;
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    FILE *status = fopen(path, "re");
    while (status && getline(&line, &size, status) > 0)
        if (strncmp(line, "ShdPnd:", strlen("ShdPnd:")) == 0)
            pending = strtoull(line + strlen("ShdPnd:"), NULL, 16);
    free(line);
    if (status)
        fclose(status);
    return pending;
}

static uint64_t take_received(void)
{
    uint64_t signals = 0;
    for (int signal = 1; signal < NSIG; signal++)
        if (received[signal]) {
            received[signal] = 0;
            signals |= signal == SIGCHLD ? 0 : (uint64_t)1 << (signal - 1);
        }
    return signals;
}

/* Adds the signals that come meanwhile, and takes out those that the command has had already. */
static uint64_t without_group_signals(uint64_t signals)
{
    /* Slurm and systemd signal a job's processes one after another. */
    poll(NULL, 0, WITNESS_WAIT_MS);
    uint64_t seen = pending_signals(relay.witness);
    signals |= take_received();
    if (seen) {
        /* Only a new witness has nothing pending. */
        pid_t old = relay.witness;
        relay.witness = start_witness();
        end_witness(old);
    }
    /* A command such as `timeout` leaves the group, and then misses what is sent to it. */
    return getpgid(relay.command) == getpgrp() ? signals & ~seen : signals;
}

/* A shell takes a job for suspended only when its own child stops. */
static void suspend(void)
{
    struct sigaction ours;
    sigaction(SIGTSTP, &relay.old_actions[SIGTSTP], &ours);
    raise(SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
}

void wf_relay_deliver(wf_pid pid)
{
    uint64_t signals = pid == relay.command ? take_received() : 0;
    if (!signals)
        return;
    bool must_stop = signals >> (SIGTSTP - 1) & 1;
    if (relay.witness > 0)
        signals = without_group_signals(signals);
    for (int signal = 1; signal < NSIG; signal++)
        if (signals >> (signal - 1) & 1)
            kill(pid, signal);
    if (must_stop)
        suspend();
}

/* A build in its own session is ended by its supervisor, so it gets only the user's two signals. */
static sigset_t signals_for(const wf_spawn *command)
{
    static const int foreground[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGALRM,  SIGTERM, SIGURG,
                                     SIGTSTP, SIGCONT, SIGXCPU, SIGPWR,  SIGWINCH, SIGCHLD};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGUSR2);
    if (!command->is_foreground)
        return signals;
    /* SIGCHLD is never passed on. It only cuts our wait short. */
    for (size_t i = 0; i < sizeof foreground / sizeof *foreground; i++)
        sigaddset(&signals, foreground[i]);
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
        sigaddset(&signals, signal);
    return signals;
}

void wf_relay_stop(void *unused)
{
    (void)unused;
    if (!relay.command)
        return;
    end_witness(relay.witness);
    sigprocmask(SIG_SETMASK, &relay.old_mask, NULL);
    for (int signal = 1; signal < NSIG; signal++)
        if (sigismember(&relay.handled, signal) == 1)
            sigaction(signal, &relay.old_actions[signal], NULL);
    relay.command = relay.witness = 0;
}

/* Changes `mask` to the one to wait with: a signal that the command blocks must still reach it. */
static void start_relaying(sigset_t *mask, pid_t pid, const wf_spawn *command)
{
    const struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    relay.command = pid;
    relay.old_mask = *mask;
    relay.handled = signals_for(command);
    relay.witness = command->is_foreground ? start_witness() : 0;
    for (int signal = 1; signal < NSIG; signal++)
        if (sigismember(&relay.handled, signal) == 1) {
            sigaction(signal, &action, &relay.old_actions[signal]);
            sigdelset(mask, signal);
        }
}

static void say(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        return;
}

/* Runs in the child, with every signal blocked so that none of our handlers can take one. */
static _Noreturn void become(const wf_spawn *command, const sigset_t *mask)
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction old;
        /* A program that uses the library, such as Python, may ignore these for its own sake. */
        bool is_callers = !is_allowed && (signal == SIGPIPE || signal == SIGXFSZ);
        if (sigaction(signal, NULL, &old) == 0 && (old.sa_handler != SIG_IGN || is_callers))
            sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    if (command->new_session)
        setsid();
    else if (!command->is_foreground)
        setpgid(0, 0);
    sigprocmask(SIG_SETMASK, mask, NULL);
    environ = (char **)command->variables;
    execvp(command->argv[0], (char *const *)command->argv);
    bool is_missing = errno == ENOENT;
    say("error: cannot run ");
    say(command->argv[0]);
    say(is_missing ? ": it was not found\n" : ": it is not a program that you may run\n");
    _exit(is_missing ? NOT_FOUND : CANNOT_RUN);
}

wf_pid wf_relay_start(const wf_spawn *command)
{
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    pid_t parent = getpid(), child = fork();
    int error = errno;
    if (child == 0) {
        /* SIGKILL cannot be passed on in any other way. */
        if (is_allowed && command->is_foreground)
            die_with(parent);
        become(command, &mask);
    }
    if (child > 0 && is_allowed)
        start_relaying(&mask, child, command);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = error;
    return child;
}
