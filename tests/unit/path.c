#include "base/path.h"
#include "harness.h"

TEST(names_that_windows_cannot_give_a_file_are_known)
{
    static const char *const bad[] = {"a/b:stream", "C:/a",  "nul",           "a/CON.txt",
                                      "aux .py/b",  "com1",  "a/Lpt9.x",      "a./b",
                                      "a/b ",       "what?", "COM\xC2\xB2.py"};
    static const char *const good[] = {"a/b.py", "console.py", "null",  "a/com", "com10",
                                       "a.con",  ".hidden",    "a b/c", "a/b/"};
    for (size_t i = 0; i < WF_COUNT(bad); i++)
        CHECK_THAT(wf_path_fault_on_windows(bad[i]), "%s passes", bad[i]);
    for (size_t i = 0; i < WF_COUNT(good); i++)
        CHECK_THAT(!wf_path_fault_on_windows(good[i]), "%s is refused", good[i]);
}
