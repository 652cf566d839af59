#include "os/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

_Static_assert(WF_SIGKILL == SIGKILL && WF_SIGPIPE == SIGPIPE && WF_SIGTERM == SIGTERM &&
                   WF_SIGCONT == SIGCONT && WF_SIGSTOP == SIGSTOP && WF_SIGXFSZ == SIGXFSZ,
               "this processor numbers its signals in another way");

static wf_pid spawn(const wf_spawn *child, const char *const *argv)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (child->output >= 0) {
        posix_spawn_file_actions_adddup2(&actions, child->output, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, child->errors, STDERR_FILENO);
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    if (child->input >= 0)
        posix_spawn_file_actions_adddup2(&actions, child->input, STDIN_FILENO);

    short flags = POSIX_SPAWN_SETSIGDEF;
    if (child->new_session)
        flags |= POSIX_SPAWN_SETSID;
    else if (!child->is_foreground)
        flags |= POSIX_SPAWN_SETPGROUP;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, flags);

    pid_t pid;
    int error = posix_spawnp(&pid, argv[0], &actions, &attributes, (char *const *)argv,
                             (char *const *)child->variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    return error ? -1 : pid;
}

wf_pid wf_os_spawn(const wf_spawn *child)
{
    if (!child->folder)
        return spawn(child, child->argv);
    /* The shell changes the folder, since posix_spawn cannot before glibc 2.29. */
    const char *shell[] = {"/bin/sh", "-c", "cd -P -- \"$0\" && exec \"$@\"", child->folder};
    size_t count = 1;
    while (child->argv[count - 1])
        count++;
    const char **argv = malloc(sizeof shell + count * sizeof *argv);
    if (!argv)
        return -1;
    memcpy(mempcpy(argv, shell, sizeof shell), child->argv, count * sizeof *argv);
    wf_pid pid = spawn(child, argv);
    free(argv);
    return pid;
}

bool wf_os_reap(wf_pid pid, int *status, int *signal)
{
    int how = 0;
    pid_t reaped = waitpid(pid, &how, WNOHANG);
    if (reaped > 0) {
        *signal = WIFSIGNALED(how) ? WTERMSIG(how) : 0;
        *status = *signal ? 128 + *signal : WEXITSTATUS(how);
    }
    return reaped != 0;
}

void wf_os_kill(wf_pid pid, int signal)
{
    kill(pid, signal);
}

const char *wf_os_signal_name(int signal)
{
    return strsignal(signal);
}

/* nohup, and a shell's background jobs, ignore some signals on purpose, so those stay ignored. */
static void handle(int signal, void (*handler)(int))
{
    struct sigaction old;
    if (sigaction(signal, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

void wf_os_on_interrupt(void (*handler)(int))
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        handle(signals[i], handler ? handler : SIG_DFL);
}

static void do_nothing(int signal)
{
    (void)signal;
}

/* A signal that we ignored would stay ignored in a child, but a handler is not inherited. */
void wf_os_disregard(int signal)
{
    handle(signal, do_nothing);
}

void wf_os_die_of(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    /* Our core file would replace that of a command which died of the same signal. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

void wf_os_exec(const char *program, const char *const *argv)
{
    execv(program, (char *const *)argv);
}

wf_pid wf_os_own_pid(void)
{
    return getpid();
}

wf_pid wf_os_parent_pid(void)
{
    return getppid();
}

/* Returns 0 at the end. */
static pid_t next_process(DIR *proc)
{
    for (const struct dirent *entry; proc && (entry = readdir(proc));)
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            return (pid_t)strtol(entry->d_name, NULL, 10);
    return 0;
}

static wf_usage usage_of(pid_t pid)
{
    char path[64], text[128] = "", *cursor = text;
    snprintf(path, sizeof path, "/proc/%d/statm", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        if (read(fd, text, sizeof text - 1) < 0)
            *text = '\0';
        close(fd);
    }
    enum { SIZE, RESIDENT, SHARED, FIELDS };
    uint64_t bytes[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        bytes[i] = strtoull(cursor, &cursor, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t anonymous = bytes[RESIDENT] > bytes[SHARED] ? bytes[RESIDENT] - bytes[SHARED] : 0;
    return (wf_usage){getpgid(pid), bytes[RESIDENT], anonymous};
}

static bool is_among(pid_t group, const wf_pid *groups)
{
    while (groups && *groups && *groups != group)
        groups++;
    return groups && *groups;
}

wf_usage *wf_os_usages(size_t *count, wf_pid session, const wf_pid *groups)
{
    wf_usage *usages = malloc(sizeof *usages);
    if (!usages)
        return NULL;
    usages[0] = usage_of(getpid());
    *count = 1;
    DIR *proc = opendir("/proc");
    for (pid_t pid; usages && (pid = next_process(proc));) {
        if (getsid(pid) != session && !is_among(getpgid(pid), groups))
            continue;
        wf_usage *more = realloc(usages, (*count + 1) * sizeof *usages);
        if (more)
            more[(*count)++] = usage_of(pid);
        else
            free(usages);
        usages = more;
    }
    if (proc)
        closedir(proc);
    return usages;
}

void wf_os_kill_session(wf_pid session)
{
    /* One may fork while the others die. Those with no memory left only await their parent. */
    enum { MOST_ROUNDS = 200 };
    bool found = true;
    for (int round = 0; found && round < MOST_ROUNDS; round++) {
        found = false;
        DIR *proc = opendir("/proc");
        for (pid_t pid; (pid = next_process(proc));)
            if (getsid(pid) == session && kill(pid, SIGKILL) == 0 && usage_of(pid).resident)
                found = true;
        if (proc)
            closedir(proc);
        if (found)
            poll(NULL, 0, 5);
    }
}

bool wf_os_output_pipe(int *ours, int *theirs)
{
    int ends[2] = {-1, -1};
    bool is_made = pipe2(ends, O_CLOEXEC) == 0;
    *ours = ends[0], *theirs = ends[1];
    return is_made;
}

/* It is a socket, since a write to a real pipe whose reader has gone raises a signal. */
bool wf_os_input_pipe(int *ours, int *theirs)
{
    int ends[2] = {-1, -1};
    bool is_made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    *ours = ends[0], *theirs = ends[1];
    return is_made;
}

static int open_socket(const char *name, bool listens)
{
    /* An abstract name, which starts with a NUL, has no path that could outgrow sun_path. */
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    snprintf(local.sun_path + 1, sizeof local.sun_path - 1, "%s", name);
    const struct sockaddr *address = (struct sockaddr *)&local;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (listens ? SOCK_NONBLOCK : 0), 0);
    if (fd < 0)
        return -1;
    if (listens ? bind(fd, address, sizeof local) == 0 && listen(fd, SOMAXCONN) == 0
                : connect(fd, address, sizeof local) == 0)
        return fd;
    close(fd);
    return -1;
}

int wf_os_listen(const char *name)
{
    return open_socket(name, true);
}

int wf_os_connect(const char *name)
{
    return open_socket(name, false);
}

int wf_os_accept(int listener)
{
    int fd;
    /* Anyone can reach an abstract socket, and a shim names processes for us to kill. */
    while ((fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
        struct ucred peer;
        socklen_t size = sizeof peer;
        if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid())
            break;
        close(fd);
    }
    return fd;
}

ptrdiff_t wf_os_send(int fd, const void *bytes, size_t size, bool may_wait)
{
    return TEMP_FAILURE_RETRY(send(fd, bytes, size, MSG_NOSIGNAL | (may_wait ? 0 : MSG_DONTWAIT)));
}

ptrdiff_t wf_os_receive(int fd, void *bytes, size_t size)
{
    return TEMP_FAILURE_RETRY(recv(fd, bytes, size, 0));
}

bool wf_os_wait_readable(wf_watch *watches, size_t count, int milliseconds)
{
    enum { FEW = 16 };
    struct pollfd few[FEW], *fds = count <= FEW ? few : calloc(count, sizeof *fds);
    if (!fds)
        return false;
    for (size_t i = 0; i < count; i++)
        fds[i] = (struct pollfd){watches[i].fd, POLLIN, 0};
    bool is_any_ready = poll(fds, count, milliseconds) > 0;
    for (size_t i = 0; i < count; i++)
        watches[i].is_ready = is_any_ready && fds[i].revents;
    if (fds != few)
        free(fds);
    return is_any_ready;
}
