#include "throttle/progress.h"

#include "base/units.h"

wf_build_report wf_shim_pool_report(wf_scope *s, const wf_shim_pool *pool)
{
    wf_build_report report = {
        .retried = pool->retried, .used = pool->scheduler.used, .limit = pool->scheduler.limit};
    const wf_shim *oldest = NULL;
    WF_EACH (item, pool->shims) {
        const wf_shim *shim = *item;
        if (!shim->entry)
            continue;
        report.unannounced += !shim->entry->pending;
        report.running += shim->unit.state == WF_RUNNING;
        report.paused += shim->unit.state == WF_PAUSED;
        report.waiting += shim->unit.state == WF_WAITING;
        report.seconds += shim->seconds;
        if (shim->group && (!oldest || shim->seconds > oldest->seconds))
            oldest = shim;
    }
    if (oldest)
        report.detail = wf_format(s, "%s for %s in %s", oldest->entry->name,
                                  wf_duration_text(s, oldest->seconds),
                                  wf_size_text(s, oldest->unit.curve.memory));
    return report;
}

void wf_build_report_write(wf_json object, const wf_build_report *report)
{
    wf_json_add_count(object, "running", report->running);
    wf_json_add_count(object, "paused", report->paused);
    wf_json_add_count(object, "waiting", report->waiting);
    wf_json_add_count(object, "retried", report->retried);
    wf_json_add_count(object, "used", report->used);
    wf_json_add_count(object, "peak", report->peak);
    wf_json_add_count(object, "limit", report->limit);
}

wf_build_report wf_build_report_read(const cJSON *object)
{
    return (wf_build_report){
        .running = wf_json_count(object, "running"),
        .paused = wf_json_count(object, "paused"),
        .waiting = wf_json_count(object, "waiting"),
        .retried = wf_json_count(object, "retried"),
        .used = wf_json_count(object, "used"),
        .peak = wf_json_count(object, "peak"),
        .limit = wf_json_count(object, "limit"),
    };
}

static const char *estimate(wf_scope *s, const wf_stats *stats, double under_way, double elapsed)
{
    double left = wf_stats_seconds_pending(stats) - under_way, spent = stats->seconds + under_way;
    /* Until a unit has finished, neither the pace nor the concurrency is known. */
    if (!stats->compiled || left <= 0 || spent <= 0)
        return "";
    double at_once = WF_MIN(spent / elapsed, (double)wf_stats_pending(stats));
    return wf_format(s, ", about %s left", wf_duration_text(s, left / at_once));
}

void wf_show_build_progress(wf_scope *s, const wf_stats *stats, const wf_build_report *report,
                            double elapsed)
{
    WF_SCOPE(scratch, s);
    size_t done = stats->compiled + stats->cached;
    size_t total = done + wf_stats_pending(stats) + report->unannounced;
    if (!total)
        return;
    wf_progress(scratch, done, total,
                wf_format(scratch, "%zu/%zu units%s, %zu running%s, %s of %s%s%s", done, total,
                          estimate(scratch, stats, report->seconds, elapsed), report->running,
                          report->paused ? wf_format(scratch, ", %zu paused", report->paused) : "",
                          wf_size_text(scratch, report->used), wf_size_text(scratch, report->limit),
                          report->detail ? "; " : "", report->detail ? report->detail : ""));
}
