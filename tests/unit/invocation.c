#include "toolchain/invocation.h"
#include "harness.h"
#include "throttle/shim.h"
#include "toolchain/diagnostics.h"

static wf_invocation parsed(wf_scope *s, const char *command)
{
    return wf_invocation_parse(s, WF_NVCC, wf_split_words(s, command).items);
}

TEST(invocation_tells_kinds_of_work_apart)
{
    static const struct {
        const char *command;
        wf_work work;
    } cases[] = {
        {"--version", WF_QUERY},
        {"-E a.cu", WF_QUERY},
        {"-c CMakeCUDACompilerId.cu", WF_QUERY},
        {"-c main.cu -o CMakeFiles/cmTC_1f2e3.dir/main.cu.o", WF_QUERY},
        {"-shared a.o b.o -o c.so", WF_LINK},
        {"a.cu -o program", WF_OPAQUE},
        {"-c a.cu b.cu", WF_OPAQUE},
        {"-c a.cu -o /dev/null", WF_OPAQUE},
        {"-c a.cu --keep", WF_OPAQUE},
        {"-c a.cu -Xcompiler -O2,-march=native", WF_OPAQUE},
        {"-c a.cu -odir out", WF_OPAQUE},
        {"-c a.cu -Xcompiler -E -Xptxas -v", WF_OBJECT},
        {"-c a.cu -include other.cpp", WF_OBJECT},
        {"-dc a.cu -o a.o", WF_OBJECT},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        CHECK_THAT(parsed(s, cases[i].command).work == cases[i].work, "%s", cases[i].command);
}

TEST(invocation_separates_the_outputs)
{
    wf_invocation call = parsed(
        s, "--generate-dependencies-with-compile --dependency-output x.d -c src/a.cu -o x.o -O3");
    CHECK_TEXT(wf_join(s, &call.arguments, " "), "-c src/a.cu -O3");
    CHECK_TEXT(call.output, "x.o");
    CHECK_TEXT(call.depfile, "x.d");
    call = parsed(s, "-MMD -c src/a.b.cu");
    CHECK_TEXT(call.output, "a.b.o");
    CHECK_TEXT(call.depfile, "a.b.d");
}

TEST(depfile_reads_escapes_and_skips_phony_rules)
{
    wf_strings paths =
        wf_depfile_parse(s, "a\\ b.o : z.cu \\\n  with\\ space.h $$x\\#.h z.cu\\\n y.h\n\ny.h:\n");
    CHECK_TEXT(wf_join(s, &paths, "|"), "$x#.h|with space.h|y.h|z.cu");
}

TEST(diagnosis_finds_the_first_cause)
{
    static const char *const cases[][2] = {
        {"nvcc -Werror x\na.cpp:3:1: warning: error is unused\na.cpp:9:2: error: no\n  9 | "
         "x\nFAILED\nb.cpp:1:1: error: later",
         "a.cpp:9:2: error: no\n  9 | x"},
        {"ptxas info : 0 bytes\nptxas /tmp/a.ptx, line 8; error   : Feature '.bf16' requires "
         "sm_80\nptxas fatal   : aborted",
         "ptxas /tmp/a.ptx, line 8; error   : Feature '.bf16' requires sm_80"},
        {"Traceback (most recent call last):\n  File \"setup.py\"\nModuleNotFoundError: "
         "psutil\nbye",
         "ModuleNotFoundError: psutil"},
        {"one\ntwo\n", "two"},
        {"", ""},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        CHECK_TEXT(wf_first_error(s, cases[i][0], 12), cases[i][1]);
}
