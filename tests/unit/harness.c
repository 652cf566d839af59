#include "harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static struct {
    const char *name;
    void (*run)(wf_scope *s);
} tests[256];
static size_t count;

void add_test(const char *name, void (*run)(wf_scope *s))
{
    tests[count].name = name;
    tests[count++].run = run;
}

void fail_test(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(1);
}

void check_text(const char *file, int line, const char *actual, const char *expected)
{
    if (!wf_equal(actual, expected))
        fail_test(file, line, "expected `%s`, got `%s`", expected ? expected : "NULL",
                  actual ? actual : "NULL");
}

uint64_t random_below(uint64_t bound)
{
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state % bound;
}

int main(int argc, char **argv)
{
    static wf_caller caller;
    if (setjmp(caller.exhausted))
        return 1;
    for (size_t i = 0; i < count; i++) {
        if (argc < 2) {
            puts(tests[i].name);
        } else if (wf_equal(argv[1], tests[i].name)) {
            wf_scope *s = wf_scope_root(&caller);
            tests[i].run(s);
            wf_scope_close(s);
            return 0;
        }
    }
    return argc > 1;
}
