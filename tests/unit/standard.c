#include "base/file.h"
#include "harness.h"
#include "toolchain/rewrite.h"

static const char *headers_for(wf_scope *s, const char *date)
{
    const char *folder;
    CHECK_OK(wf_folder_temporary(s, &folder, NULL));
    CHECK_OK(wf_file_write_text(s, wf_format(s, "%s/ATen/ATen.h", folder),
                                wf_format(s, "#if __cplusplus < %sL\n#error\n#endif\n", date)));
    return folder;
}

/* The flags that follow the source. */
static const char *raised(wf_scope *s, wf_dialect dialect, const char *headers, const char *source,
                          const char *flags)
{
    const char *command = wf_format(s, "-I%s -c %s %s", headers, source, flags);
    wf_invocation call = wf_invocation_parse(s, dialect, wf_split_words(s, command).items);
    wf_standard_raise(s, &call);
    return wf_join(
        s, &(wf_strings){.items = call.arguments.items + 3, .count = call.arguments.count - 3},
        " ");
}

TEST(standard_is_raised_however_it_is_spelled)
{
    static const char *const cases[][2] = {
        {"-std=c++17 -O3", "-std=c++20 -O3"},
        {"--std c++14", "--std c++20"},
        {"--std=c++11 -Xcompiler=-O2,-std=gnu++1z,-g",
         "--std=c++20 -Xcompiler=-O2,-std=gnu++20,-g"},
        {"-std=c++98", "-std=c++20"},
        {"-std=c++2a", "-std=c++2a"},
        {"-std=c++23", "-std=c++23"},
        {"-DFLAGS=-std=c++11 -stdlib=libc++", "-DFLAGS=-std=c++11 -stdlib=libc++ -std=c++20"},
    };
    const char *headers = headers_for(s, "202002");
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        CHECK_TEXT(raised(s, WF_NVCC, headers, "a.cu", cases[i][0]), cases[i][1]);
    CHECK_TEXT(raised(s, WF_HOST_COMPILER, headers, "a.cpp", ""), "-std=gnu++20");
}

TEST(standard_stays_for_c_and_where_torch_is_not_seen)
{
    CHECK_TEXT(raised(s, WF_HOST_COMPILER, headers_for(s, "202002"), "a.c", "-O2"), "-O2");
    CHECK_TEXT(raised(s, WF_HOST_COMPILER, "/nowhere", "a.cpp", "-std=c++11"), "-std=c++11");
}

TEST(standard_becomes_the_later_of_the_two)
{
    static const char *const years[] = {"11", "14", "17", "20", "23"};
    static const char *const forms[] = {"-std=c++", "-std=gnu++", "--std c++",
                                        "-Xcompiler -std=c++"};
    for (int round = 0; round < 100; round++) {
        WF_SCOPE(scratch, s);
        const char *own = RANDOM_OF(years), *needed = RANDOM_OF(years), *form = RANDOM_OF(forms);
        const char *headers = headers_for(scratch, wf_format(s, "20%s03", needed));
        CHECK_TEXT(raised(s, WF_NVCC, headers, "a.cu", wf_format(s, "%s%s", form, own)),
                   wf_format(s, "%s%s", form, strcmp(own, needed) > 0 ? own : needed));
    }
}
