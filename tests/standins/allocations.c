/*
 * Linked into wheelfit with --wrap, to make its Nth allocation fail. FAIL_ALLOCATION is N. If
 * ALLOCATION_LOG names a file, that gets the number of the first allocation from each place.
 */
#include <cJSON.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* A place is the call of malloc with its callers, far enough up to get past the list helpers. */
enum { FRAMES = 7, PLACES = 1 << 20 };

static atomic_long count;
static long failing;
static int log_fd = -1;
static atomic_bool is_seen[PLACES];

static bool is_due(void)
{
    long number = ++count;
    if (log_fd >= 0) {
        void *frames[FRAMES];
        uint64_t place = 0;
        for (int i = backtrace(frames, FRAMES); i > 0; i--)
            place = (place ^ (uintptr_t)frames[i - 1]) * 0x9E3779B97F4A7C15;
        if (!atomic_exchange(&is_seen[place / (UINT64_MAX / PLACES + 1)], true))
            dprintf(log_fd, "%ld\n", number);
    }
    if (number == failing)
        errno = ENOMEM;
    return number == failing;
}

/* The linker gives these their names. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t items, size_t size), *__wrap_calloc(size_t items, size_t size);
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
    return is_due() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t items, size_t size)
{
    return is_due() ? NULL : __real_calloc(items, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    return is_due() ? NULL : __real_realloc(old, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

__attribute__((constructor)) static void start(void)
{
    const char *number = getenv("FAIL_ALLOCATION"), *path = getenv("ALLOCATION_LOG");
    failing = number ? strtol(number, NULL, 10) : 0;
    if (path)
        log_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, free});
    /* Its children run undisturbed. */
    unsetenv("FAIL_ALLOCATION");
    unsetenv("ALLOCATION_LOG");
}
