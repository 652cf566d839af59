/*
 * The calls that Windows has no counterpart for. Those that can fail do so with ENOSYS. A caller
 * that cannot clone a file copies it, and one that cannot make a link checks WF_MAKES_SYMLINKS. The
 * rest serve a compile, Slurm or `run`, which wheelfit refuses on Windows before it gets here.
 */
#include "os/file.h"
#include "os/process.h"

#include <errno.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static bool absent(void)
{
    errno = ENOSYS;
    return false;
}

static int absent_descriptor(void)
{
    errno = ENOSYS;
    return -1;
}

bool wf_os_clone(int to, int from)
{
    return absent();
}

bool wf_os_symlink(const char *path, const char *target)
{
    return absent();
}

bool wf_os_read_link(char target[WF_PATH_SIZE], const char *path)
{
    *target = '\0';
    return absent();
}

bool wf_os_range_is_locked(int fd, uint64_t offset, uint64_t size)
{
    return absent();
}

wf_pid wf_relay_start(const wf_spawn *command)
{
    return absent_descriptor();
}

void wf_relay_deliver(wf_pid pid)
{
}

void wf_relay_stop(void *unused)
{
}

void wf_relay_allow(void)
{
}

void wf_os_exec(const char *program, const char *const *argv)
{
    absent();
}

wf_pid wf_os_parent_pid(void)
{
    return absent_descriptor();
}

wf_usage *wf_os_usages(size_t *count, wf_pid session, const wf_pid *groups)
{
    absent();
    return NULL;
}

void wf_os_kill_session(wf_pid session)
{
}

bool wf_os_input_pipe(int *ours, int *theirs)
{
    return absent();
}

int wf_os_listen(const char *name)
{
    return absent_descriptor();
}

int wf_os_accept(int listener)
{
    return absent_descriptor();
}

int wf_os_connect(const char *name)
{
    return absent_descriptor();
}

ptrdiff_t wf_os_send(int fd, const void *bytes, size_t size, bool may_wait)
{
    return absent_descriptor();
}

ptrdiff_t wf_os_receive(int fd, void *bytes, size_t size)
{
    return absent_descriptor();
}
