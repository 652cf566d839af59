/*
 * Preloaded into wheelfit, to interrupt it at the Nth change that it makes to the disk.
 * FAULT is "kill N", for SIGKILL before that call, or "full N", for ENOSPC from then on.
 * "late N" is like "kill N", but counts only the calls after the journal is in its place.
 * With "windows", every folder seems to be on a drive that WSL has mounted.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static char kind;
static long first;
static atomic_long calls;

__attribute__((constructor)) static void start(void)
{
    const char *fault = getenv("FAULT");
    if (fault) {
        kind = *fault;
        first = strtol(fault + sizeof "kill", NULL, 10);
    }
    /* Its children run undisturbed. */
    unsetenv("FAULT");
    unsetenv("LD_PRELOAD");
}

static int is_due(int takes_room)
{
    if (!kind || kind == 'w' || kind == 'l' || (kind == 'f' && !takes_room) || ++calls < first)
        return 0;
    if (kind == 'k')
        kill(getpid(), SIGKILL);
    errno = ENOSPC;
    return 1;
}

static int is_rename_due(const char *to)
{
    const char *name = strrchr(to, '/');
    if (kind != 'l' || !name || strcmp(name, "/journal.json") != 0)
        return is_due(0);
    kind = 'k';
    return 0;
}

static int is_file(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

#define FAULTY(type, name, condition, parameters, arguments)                                       \
    type name parameters                                                                           \
    {                                                                                              \
        __typeof__(name) *real;                                                                    \
        *(void **)&real = dlsym(RTLD_NEXT, #name);                                                 \
        return (condition) ? -1 : real arguments;                                                  \
    }

FAULTY(int, rename, is_rename_due(to), (const char *from, const char *to), (from, to))
FAULTY(int, unlink, is_due(0), (const char *path), (path))
FAULTY(int, remove, is_due(0), (const char *path), (path))
FAULTY(int, rmdir, is_due(0), (const char *path), (path))
FAULTY(int, link, is_due(1), (const char *from, const char *to), (from, to))
FAULTY(int, mkdir, is_due(1), (const char *path, mode_t mode), (path, mode))
FAULTY(ssize_t, write, is_file(fd) && is_due(1), (int fd, const void *bytes, size_t size),
       (fd, bytes, size))

int statfs(const char *path, struct statfs *system)
{
    __typeof__(statfs) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "statfs");
    int result = real(path, system);
    if (kind == 'w')
        system->f_type = V9FS_MAGIC;
    return result;
}
