#include "harness.h"
#include "throttle/stats.h"

/* Announces a unit. `seconds` is what a recipe or an earlier build says of it, or 0. */
static wf_stats_entry *announce(wf_stats *stats, const char *name, double seconds)
{
    wf_stats_entry *entry = wf_stats_find(stats, name);
    entry->seconds = seconds;
    entry->pending++;
    return entry;
}

static void finish(wf_stats *stats, const char *name, double expected, double actual)
{
    wf_stats_note_compiled(stats, announce(stats, name, expected), (wf_shape){0}, actual);
}

static const char *left_while(wf_scope *s, const wf_stats *stats, const wf_stats_entry *running,
                              double seconds, double elapsed)
{
    wf_build_report report = {0};
    WF_PUSH(s, &report.started, (wf_started_unit){running, seconds});
    return wf_either(wf_time_left(s, stats, &report, elapsed), "nothing");
}

TEST(short_units_that_have_finished_say_nothing_of_a_long_one)
{
    wf_stats stats = {.scope = s};
    for (int i = 0; i < 12; i++)
        finish(&stats, wf_format(s, "short%d.cu", i), 0, 120);
    CHECK_TEXT(left_while(s, &stats, announce(&stats, "long.cu", 0), 111, 130), "nothing");
}

TEST(the_time_left_follows_the_pace_of_units_of_the_same_kind)
{
    wf_stats stats = {.scope = s};
    const wf_stats_entry *running = announce(&stats, "long.cu", 400);
    finish(&stats, "api.cpp", 40, 40);
    CHECK_TEXT(left_while(s, &stats, running, 40, 40), "nothing");
    finish(&stats, "short.cu", 100, 50);
    CHECK_TEXT(left_while(s, &stats, running, 70, 70), "about 2m10s left");
    CHECK_TEXT(left_while(s, &stats, running, 201, 201), "nothing");
}

TEST(the_time_left_is_no_less_than_the_longest_unit_needs)
{
    wf_stats stats = {.scope = s};
    for (int i = 0; i < 8; i++) {
        finish(&stats, wf_format(s, "done%d.cu", i), 10, 10);
        announce(&stats, wf_format(s, "short%d.cu", i), 10);
    }
    CHECK_TEXT(left_while(s, &stats, announce(&stats, "long.cu", 500), 10, 10), "about 8m10s left");
}

TEST(the_time_left_is_a_bound_where_only_that_is_known)
{
    wf_stats stats = {.scope = s};
    finish(&stats, "done.cu", 100, 100);
    const wf_stats_entry *running = announce(&stats, "running.cu", 100);
    announce(&stats, "waiting.cu", 100);
    CHECK_TEXT(left_while(s, &stats, running, 30, 130), "about 2m50s left");
    CHECK_TEXT(left_while(s, &stats, running, 150, 250), "at least 1m40s left");

    wf_stats_entry *later = wf_stats_find(&stats, "of_the_next_extension.cu");
    CHECK_TEXT(left_while(s, &stats, running, 30, 130), "at least 2m50s left");
    wf_stats_note_cached(&stats, later);
    CHECK_TEXT(left_while(s, &stats, running, 30, 130), "up to 2m50s left");
    CHECK_TEXT(left_while(s, &stats, running, 150, 250), "nothing");
}
