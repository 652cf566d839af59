#include "builder/failure.h"
#include "harness.h"
#include "os/system.h"

static wf_failure read_log(wf_scope *s, const char *log)
{
    wf_host host = {.torch.version = wf_version_parse(s, "2.16.0")};
    return wf_failure_read(s, log, "/nowhere/project", &host);
}

TEST(failure_names_the_cause_in_each_tools_words)
{
    static const struct {
        const char *log, *cause;
        int status;
    } cases[] = {
        {"a.cpp:9:1: error: ‘gone’ is not a member of ‘at’", "a part of torch", WHEELFIT_COMPILE},
        {"a.cpp:9:1: error: no member named 'gone' in namespace 'c10::cuda'", "a part of torch",
         WHEELFIT_COMPILE},
        {"a.cu(9): error: class \"at::Tensor\" has no member \"gone\"", "a part of torch",
         WHEELFIT_COMPILE},
        {"a.cu(9): error: identifier \"THCudaCheck\" is undefined", "a part of torch",
         WHEELFIT_COMPILE},
        {"a.cu:1:10: fatal error: ATen/gone.h: No such file or directory", "a part of torch",
         WHEELFIT_COMPILE},
        {"Traceback (most\n  File\nImportError: cannot import name 'gone' from 'torch.utils' (x)",
         "a part of torch", WHEELFIT_COMPILE},
        {"a.cu(9): error: namespace \"cub\" has no member \"Max\"", "a part of CUDA",
         WHEELFIT_COMPILE},
        {"a.cu:1:10: fatal error: curand.h: No such file or directory\n 1 | #include \"curand.h\"",
         "cannot find the header curand.h", WHEELFIT_COMPILE},
        {"a.cpp:1:10: fatal error: 'png.h' file not found\n#include <png.h>",
         "cannot find the header png.h", WHEELFIT_COMPILE},
        {"a.cu:1:10: fatal error: own.h: No such file or directory\n 1 | #include \"own.h\"",
         "its source lacks own.h", WHEELFIT_MISFIT},
        {"nvcc -I/nowhere/project/cutlass a.cu\na.cu:1:10: fatal error: cute/a.h: No such file or "
         "directory",
         "its source lacks cute/a.h", WHEELFIT_MISFIT},
        {"ninja: error: '/nowhere/project/csrc/a.cpp', needed by 'a.o', missing and no known rule",
         "its source lacks csrc/a.cpp", WHEELFIT_MISFIT},
        {"cc1plus: fatal error: csrc/a.cpp: No such file or directory",
         "its source lacks csrc/a.cpp", WHEELFIT_MISFIT},
        {"CMake Error at CMakeLists.txt:3 (add_library):\n  Cannot find source file:\n\n    a.cu\n",
         "its source lacks a.cu", WHEELFIT_MISFIT},
        {"Traceback (most\n  File\nFileNotFoundError: [Errno 2] No such file or directory: "
         "'README.md'",
         "its source lacks README.md", WHEELFIT_MISFIT},
        {"/usr/bin/ld: cannot find -lmetis: No such file or directory", "libmetis.so",
         WHEELFIT_COMPILE},
        {"error: <urlopen error [Errno -3] Temporary failure in name resolution>",
         "downloads something", WHEELFIT_NETWORK},
        {"fatal: unable to access 'x'\nTraceback (most\n  File\nsubprocess.CalledProcessError: git",
         "downloads something", WHEELFIT_NETWORK},
        {"a.cu:1:1: fatal error: cannot write: No space left on device", "disk is full",
         WHEELFIT_RESOURCES},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        wf_failure failure = read_log(s, cases[i].log);
        CHECK_THAT(wf_after(failure.cause, cases[i].cause) && failure.status == cases[i].status,
                   "%s", cases[i].log);
    }
}

TEST(failure_names_the_folders_of_a_search_path_that_cannot_have_counted)
{
    wf_os_set_variable("CPATH", "/:.:/nowhere");
    const char *hint = read_log(s, "a.cpp:1:10: fatal error: 'png.h' file not found").hint;
    wf_os_set_variable("CPATH", NULL);
    CHECK_TEXT(wf_after(hint, "to CPATH"),
               "; its `.` is a relative path; its `/nowhere` does not exist");
}

TEST(failure_asks_for_the_tool_that_would_mend_it)
{
    static const char *const cases[][2] = {
        {"Traceback (most\n  File\nModuleNotFoundError: No module named 'pkg_resources'",
         "setuptools<81"},
        {"Traceback (most\n  File\nModuleNotFoundError: No module named 'Cython.Build'", "cython"},
        {"Traceback (most\n  File\nModuleNotFoundError: No module named 'private_helper'", NULL},
        {"CMake Error in CMakeLists.txt:\n  Target \"demo\" requires the language dialect "
         "\"CUDA20\"",
         "cmake>=3.26,<4"},
        {"CMake Error at CMakeLists.txt:1:\n  CMake 3.30.2 or higher is required.", "cmake>=3.30"},
        {"CMake Error at CMakeLists.txt:1:\n  Compatibility with CMake < 3.5 has been removed",
         "cmake>=3.26,<4"},
        {"error: [Errno 2] No such file or directory: 'cmake'", "cmake>=3.26,<4"},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        CHECK_TEXT(read_log(s, cases[i][0]).tool, cases[i][1]);
}

TEST(failure_guesses_no_cause_but_still_gives_a_next_step)
{
    static const char *const logs[] = {
        "/site/torch/at/a.cu(9): error: class \"mine\" has no member \"format\"",
        "a.cpp:9:1: error: ‘oops’ was not declared in this scope",
        "<urlopen error>, so building from source\na.cu(9): error: expected a \";\"",
        "Traceback (most\n  File\nFileNotFoundError: [Errno 2] No such file or directory: "
        "'/opt/a.txt'",
        "Traceback (most\n  File\nFileNotFoundError: [Errno 2] No such file or directory: "
        "'build/libx.so'",
        "fatal: unable to access 'x'\nTraceback (most\n  File\nRuntimeError: set FOO_HOME",
        "ModuleNotFoundError: No module named 'numpy'\nTraceback (most\n  File\nValueError: no",
        "",
    };
    for (size_t i = 0; i < WF_COUNT(logs); i++) {
        wf_failure failure = read_log(s, logs[i]);
        CHECK_THAT(!failure.cause && failure.hint, "%s", logs[i]);
    }
}

TEST(failure_in_a_librarys_header_starts_at_the_sources_own_line)
{
#define TORCH "/env/site-packages/torch/include/"
    static const char *const cases[][2] = {
        {"In file included from " TORCH "a.h:3,\n                 from my src/b.cpp:1:\n" TORCH
         "c.h:9:1: error: no",
         "my src/b.cpp:1 leads to:\n" TORCH "c.h:9:1: error: no"},
        {"In file included from b.cpp:1:\n" TORCH "c.h: In instantiation of ‘f’:\n"
         "b.cpp:40:2:   required from here\n" TORCH "c.h:9:1: error: no",
         "b.cpp:40 leads to:"},
        {"In file included from b.cpp:1:\nb.cpp: In function ‘f’:\n" TORCH "c.h:9:1: error: no\n"
         "    9 | x\n" TORCH "c.h:4:1: note: in expansion of macro ‘A’\n"
         "b.cpp:22:5: note: in expansion of macro ‘B’",
         "b.cpp:22 leads to:"},
        {TORCH "c.h(9): error: no\n    x\n          detected during instantiation of \"f\" at line "
               "7 of /tmp/k.cu",
         "/tmp/k.cu:7 leads to:"},
        {"a.cpp:1:1: warning: old\n    1 | x\nb.cpp:9:1: error: no", "b.cpp:9:1: error: no"},
        {TORCH "c.h(9): error: no", TORCH "c.h(9): error: no"},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        CHECK_THAT(wf_starts_with(read_log(s, cases[i][0]).excerpt, cases[i][1]), "%s",
                   read_log(s, cases[i][0]).excerpt);
}
