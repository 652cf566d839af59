#include "throttle/usage.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* 0 at the end. */
static pid_t next_process(DIR *proc)
{
    for (const struct dirent *entry; proc && (entry = readdir(proc));)
        if (wf_is_digit(entry->d_name[0]))
            return (pid_t)strtol(entry->d_name, NULL, 10);
    return 0;
}

wf_usage wf_usage_of(pid_t pid)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/statm", pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
    if (fd >= 0)
        close(fd);
    text[WF_MAX(size, 0)] = '\0';

    enum { SIZE, RESIDENT, SHARED, FIELDS };
    uint64_t pages[FIELDS] = {0}, page = (uint64_t)sysconf(_SC_PAGESIZE);
    const char *cursor = text;
    for (size_t i = 0; i < FIELDS && wf_skip_number(&cursor, &pages[i]); i++)
        wf_skip(&cursor, " ");
    uint64_t anonymous = pages[RESIDENT] - WF_MIN(pages[SHARED], pages[RESIDENT]);
    return (wf_usage){pid, getpgid(pid), pages[RESIDENT] * page, anonymous * page};
}

static bool is_among(pid_t group, const pid_t *groups)
{
    for (; groups && *groups; groups++)
        if (*groups == group)
            return true;
    return false;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

wf_usages wf_usage_sample(wf_scope *s, pid_t session, const pid_t *groups)
{
    wf_usages usages = {0};
    DIR *proc = opendir("/proc");
    if (proc)
        wf_defer(s, close_folder, proc);
    for (pid_t pid; (pid = next_process(proc));)
        if (getsid(pid) == session || is_among(getpgid(pid), groups))
            WF_PUSH(s, &usages, wf_usage_of(pid));
    return usages;
}

void wf_session_kill(pid_t session)
{
    /* One may fork while the others die. Those with no memory left only await their parent. */
    enum { MOST_ROUNDS = 200 };
    bool found = true;
    for (int round = 0; found && round < MOST_ROUNDS; round++) {
        found = false;
        DIR *proc = opendir("/proc");
        for (pid_t pid; (pid = next_process(proc));)
            if (getsid(pid) == session && kill(pid, SIGKILL) == 0 && wf_usage_of(pid).resident)
                found = true;
        if (proc)
            closedir(proc);
        if (found)
            poll(NULL, 0, 5);
    }
}
