/* `unit-tests` lists the tests; `unit-tests NAME` runs one. tests/test_units.py runs them all. */
#ifndef WF_TESTS_HARNESS_H
#define WF_TESTS_HARNESS_H

#include "base/text.h"

void add_test(const char *name, void (*run)(wf_scope *s));

#define TEST(name)                                                                                 \
    static void name(wf_scope *s);                                                                 \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        add_test(#name, name);                                                                     \
    }                                                                                              \
    static void name(__attribute__((unused)) wf_scope *s)

WF_PRINTF(3) _Noreturn void fail_test(const char *file, int line, const char *format, ...);
void check_text(const char *file, int line, const char *actual, const char *expected);

#define CHECK_THAT(condition, ...)                                                                 \
    ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_OK(call) CHECK_THAT((call) == WHEELFIT_OK, "%s", wf_error_message(s))
#define CHECK_TEXT(actual, expected) check_text(__FILE__, __LINE__, actual, expected)

/* From 0 to `bound` - 1. Every run draws the same numbers. */
uint64_t random_below(uint64_t bound);
#define RANDOM_OF(array) ((array)[random_below(WF_COUNT(array))])

#endif
