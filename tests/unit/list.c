#include "harness.h"

TEST(list_add_goes_on_after_a_null)
{
    wf_strings list = {0};
    WF_ADD(s, &list, "a", NULL, "b");
    CHECK_TEXT(wf_join(s, &list, " "), "a b");
}

/* Each list is shadowed by a string, which copies really do copy. */
TEST(list_copies_never_overwrite_each_other)
{
    wf_strings lists[4] = {0};
    const char *expected[WF_COUNT(lists)] = {"", "", "", ""};
    for (int round = 0; round < 2000; round++) {
        size_t to = random_below(WF_COUNT(lists)), from = random_below(WF_COUNT(lists));
        const char *item = wf_format(s, "%d,", round);
        if (random_below(3)) {
            WF_PUSH(s, &lists[to], item);
            expected[to] = wf_format(s, "%s%s", expected[to], item);
            CHECK(!lists[to].items[lists[to].count]);
        } else {
            lists[to] = random_below(8) ? lists[from] : (wf_strings){0};
            expected[to] = lists[to].count ? expected[from] : "";
        }
        for (size_t i = 0; i < WF_COUNT(lists); i++)
            CHECK_TEXT(wf_join(s, &lists[i], ""), expected[i]);
    }
}
