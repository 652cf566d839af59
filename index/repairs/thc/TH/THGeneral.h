// TH's errors, which took printf's arguments and became a RuntimeError in Python.
#pragma once
#include <c10/util/Exception.h>
#include <cstdarg>
#include <cstdio>
#include <string>

namespace wheelfit::th
{
inline std::string format(const char *pattern, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, pattern);
    std::vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    return text;
}
} // namespace wheelfit::th

#define THError(...) C10_THROW_ERROR(Error, ::wheelfit::th::format(__VA_ARGS__))
#define THArgCheck(condition, number, ...)                                                         \
    do {                                                                                           \
        TORCH_CHECK(condition, "invalid argument ", number, ": ",                                  \
                    ::wheelfit::th::format(__VA_ARGS__));                                          \
    } while (0)
#define THAssertMsg(condition, ...)                                                                \
    do {                                                                                           \
        TORCH_CHECK(condition, "Assertion `" #condition "' failed. ",                              \
                    ::wheelfit::th::format(__VA_ARGS__));                                          \
    } while (0)
#define THAssert(condition) THAssertMsg(condition, "%s", "")
