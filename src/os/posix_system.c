#include "os/system.h"

#include "os/file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <iconv.h>
#include <locale.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

const char *wf_os_start(void)
{
    return NULL;
}

wf_machine wf_os_machine(void)
{
    wf_machine machine = {.system = WF_THIS_SYSTEM};
    struct utsname system;
    if (uname(&system) == 0) {
        snprintf(machine.name, sizeof machine.name, "%s", system.nodename);
        snprintf(machine.arch, sizeof machine.arch, "%s", system.machine);
        snprintf(machine.kernel, sizeof machine.kernel, "%s %s", system.release, system.version);
    }
    confstr(_CS_GNU_LIBC_VERSION, machine.libc, sizeof machine.libc);
    return machine;
}

size_t wf_os_cpu_count(void)
{
    cpu_set_t set;
    long count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                             : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}

uint64_t wf_os_unused_memory(void)
{
    return (uint64_t)sysconf(_SC_AVPHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

void wf_os_trim_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

bool wf_os_random(void *bytes, size_t size)
{
    return getentropy(bytes, size) == 0;
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * WF_SECOND + (uint64_t)now.tv_nsec;
}

double wf_now(void)
{
    return (double)read_clock(CLOCK_MONOTONIC) / 1e9;
}

uint64_t wf_os_time(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t wf_os_file_time(void)
{
    return read_clock(CLOCK_REALTIME_COARSE);
}

void wf_os_sleep(int milliseconds)
{
    poll(NULL, 0, milliseconds);
}

void *wf_os_library_open(const char *name)
{
    return dlopen(name, RTLD_NOW);
}

void *wf_os_library_find(void *library, const char *function)
{
    return dlsym(library, function);
}

const char *wf_os_library_error(bool *is_absent, const char *name)
{
    /* The same words about another library mean that this one lacks something that it needs. */
    const char *error = dlerror();
    *is_absent = strncmp(error, name, strlen(name)) == 0 && strstr(error, ": cannot open");
    return error;
}

unsigned wf_os_user(void)
{
    return geteuid();
}

const char *wf_os_own_program(void)
{
    return "/proc/self/exe";
}

const void *wf_os_launcher(size_t *size, bool has_console)
{
    (void)has_console;
    *size = 0;
    return NULL;
}

const char *wf_os_null_device(void)
{
    return "/dev/null";
}

/* The self-contained program has no path built in, and must find each distribution's. */
const char *wf_os_ca_bundle(void)
{
    static const char *const paths[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem", NULL};
    const char *const *path = paths;
    while (*path && wf_stat(*path).kind != WF_REGULAR_FILE)
        path++;
    return *path;
}

const char *wf_os_temporary_folder(bool is_lasting)
{
    return is_lasting ? "/var/tmp" : "/tmp";
}

const char *wf_os_user_folder(const char **below, wf_user_folder_kind kind)
{
    static const char *const places[][2] = {[WF_USER_CACHE] = {"XDG_CACHE_HOME", ".cache/"},
                                            [WF_USER_CONFIG] = {"XDG_CONFIG_HOME", ".config/"},
                                            [WF_USER_STATE] = {"XDG_STATE_HOME", ".local/state/"},
                                            [WF_USER_HOME] = {"HOME", ""}};
    const char *named = getenv(places[kind][0]), *home = getenv("HOME");
    *below = "";
    if (named && *named)
        return named;
    *below = places[kind][1];
    return home && *home ? home : NULL;
}

const char *wf_os_config_folders(void)
{
    const char *named = getenv("XDG_CONFIG_DIRS");
    return named && *named ? named : "/etc/xdg";
}

const char *const *wf_os_environment(void)
{
    return (const char *const *)environ;
}

void wf_os_set_variable(const char *name, const char *value)
{
    if (value)
        setenv(name, value, true);
    else
        unsetenv(name);
}

bool wf_os_is_terminal(int fd)
{
    return isatty(fd);
}

size_t wf_os_terminal_columns(int fd)
{
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

int wf_os_divert_stdout(void)
{
    int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    if (saved >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    return saved;
}

void wf_os_restore_stdout(int saved)
{
    if (saved < 0)
        return;
    dup2(saved, STDOUT_FILENO);
    close(saved);
}

void *wf_os_utf8_begin(void)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return utf8 ? uselocale(utf8) : NULL;
}

void wf_os_utf8_end(void *previous)
{
    if (previous)
        freelocale(uselocale(previous));
}

ptrdiff_t wf_os_to_utf8(char *text, const char *bytes, size_t size, const char *charset)
{
    char *from = (char *)bytes, *to = text;
    size_t room = 3 * size;
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1)
        return -1;
    iconv(converter, &from, &size, &to, &room);
    iconv_close(converter);
    return size ? -1 : to - text;
}

bool wf_wildcard_match(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, 0) == 0;
}

bool wf_wildcard_match_path(const char *pattern, const char *path)
{
    return fnmatch(pattern, path, FNM_PATHNAME) == 0;
}

int wf_natural_compare(const char *a, const char *b)
{
    return strverscmp(a, b);
}
