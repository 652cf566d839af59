/*
 * A stand-in for nvcc that takes memory as its source file says, then writes a real object.
 * A source holds one directive a line:
 *
 *     at SECONDS MIB    a point of the memory curve; time does not pass while it is stopped
 *     lose N            on the first N runs, exit 0 and write nothing
 *     kill N            on the first N runs, die of SIGKILL
 *     cut N             on the first N runs, write half an object
 *     fail              print thousands of warnings around one error
 *
 * Each run appends its command line to $STANDIN_LOG. $STANDIN_OBJECT is the object to copy.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef RELEASE
#define RELEASE "12.8"
#endif

enum { MIB = 1 << 20, PAGE = 4096, TICK_NS = 5000000, LONGEST_PATH = 4096 };

static const size_t MOST_MEMORY = (size_t)64 << 30, EXACT_MEMORY = (size_t)52 << 20;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void hold(double mib)
{
    static char *memory;
    static size_t held;
    if (!memory) {
        memory = mmap(NULL, MOST_MEMORY, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        /* Huge pages are far cheaper to take. Smaller sizes stay exact, since tests read them. */
        madvise(memory + EXACT_MEMORY, MOST_MEMORY - EXACT_MEMORY, MADV_HUGEPAGE);
    }
    size_t wanted = (size_t)(mib * MIB) / PAGE * PAGE;
    if (wanted < held)
        madvise(memory + wanted, held - wanted, MADV_DONTNEED);
#ifdef MADV_POPULATE_WRITE
    /* One call costs less than a fault for each page. An old kernel leaves it to the loop. */
    if (wanted > held)
        madvise(memory + held, wanted - held, MADV_POPULATE_WRITE);
#endif
    for (size_t at = held; at < wanted; at += PAGE)
        memory[at] = 1;
    held = wanted;
}

static void move_to(double seconds, double mib)
{
    static double elapsed, from_seconds, from_mib;
    while (elapsed < seconds) {
        double start = now();
        hold(from_mib + (mib - from_mib) * (elapsed - from_seconds) / (seconds - from_seconds));
        nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);
        /* A long gap was a pause. */
        double took = now() - start;
        elapsed += took < 4e-9 * TICK_NS ? took : 4e-9 * TICK_NS;
    }
    from_seconds = seconds;
    from_mib = mib;
}

/* Counts this run of the source, and returns how many there have been. */
static long count_run(const char *source)
{
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s.runs", source);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    return write(fd, ".", 1) == 1 ? lseek(fd, 0, SEEK_CUR) : 0;
}

static void fail(const char *source)
{
    for (int line = 1; line < 5000; line++)
        if (line == 3000)
            fprintf(stderr, "%s(%d): error: identifier \"oops\" is undefined\n    oops();\n    ^\n",
                    source, line);
        else
            fprintf(stderr, "%s(%d): warning #177-D: variable \"error\" is unused\n", source, line);
    exit(2);
}

/* Returns the share of the object to write. */
static double obey(const char *source)
{
    FILE *file = fopen(source, "r");
    if (!file)
        exit(1);
    long run = count_run(source);
    double share = 1;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        char *rest = line + strcspn(line, " ");
        double number = strtod(rest, &rest);
        if (strncmp(line, "at ", 3) == 0)
            move_to(number, strtod(rest, NULL));
        else if (strncmp(line, "fail", 4) == 0)
            fail(source);
        else if (strncmp(line, "lose ", 5) == 0 && (double)run <= number)
            exit(0);
        else if (strncmp(line, "kill ", 5) == 0 && (double)run <= number)
            raise(SIGKILL);
        else if (strncmp(line, "cut ", 4) == 0 && (double)run <= number)
            share = 0.5;
    }
    fclose(file);
    return share;
}

static int write_object(const char *path, double share)
{
    static char content[MIB];
    const char *model = getenv("STANDIN_OBJECT");
    ssize_t size = model ? read(open(model, O_RDONLY), content, sizeof content) : -1;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    return size < 0 || write(fd, content, (size_t)((double)size * share)) < 0;
}

static void log_command(char **argv)
{
    const char *path = getenv("STANDIN_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log)
        return;
    while (*++argv)
        fprintf(log, "%s%c", *argv, argv[1] ? ' ' : '\n');
    fclose(log);
}

int main(int argc, char **argv)
{
    const char *source = NULL, *output = NULL, *depfile = NULL;
    for (int i = 1; i < argc; i++) {
        const char *suffix = strrchr(argv[i], '.');
        if (strcmp(argv[i], "--version") == 0)
            return puts("Cuda compilation tools, release " RELEASE ", V" RELEASE ".0") < 0;
        if (strcmp(argv[i], "-o") == 0)
            output = argv[++i];
        else if (strcmp(argv[i], "-MF") == 0)
            depfile = argv[++i];
        else if (suffix && strcmp(suffix, ".cu") == 0)
            source = argv[i];
    }
    if (!source || !output)
        return 1;
    if (strcmp(source, "probe.cu") != 0)
        log_command(argv);
    double share = obey(source);
    FILE *dependencies = depfile ? fopen(depfile, "w") : NULL;
    if (dependencies) {
        fprintf(dependencies, "%s : %s\n", output, source);
        fclose(dependencies);
    }
    return write_object(output, share);
}
