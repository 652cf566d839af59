#include "base/module.h"
#include "harness.h"

/* The modules that serve a compile are left out, since they never run on Windows. */
TEST(each_module_leaves_room_for_arguments_on_a_command_line_of_windows)
{
    enum { LONGEST_LINE = 32767, ROOM = 8192 };
    WF_EACH (module, WF_STRINGS(s, "describe_python", "import_test", "smoke_test", "toml",
                                "pip_private", "keyring_login")) {
        wf_strings argv = wf_module_command(s, "python", "-B", *module);
        /* At worst, each quote and each backslash takes one more character. */
        const char *line = wf_replace(s, wf_join(s, &argv, "\" \""), "\\", "\\\\");
        size_t length = strlen(wf_replace(s, line, "\"", "\\\""));
        CHECK_THAT(length + ROOM <= LONGEST_LINE, "%s takes %zu characters", *module, length);
    }
}
