#include "throttle/stats.h"

#include "base/path.h"
#include "base/units.h"

static double hinted_seconds(const wf_variant *variant, const char *name)
{
    if (variant)
        WF_EACH (hint, variant->unit_times)
            if (wf_wildcard_match(hint->pattern, name))
                return (double)hint->seconds;
    return 0;
}

wf_stats_entry *wf_stats_find(wf_stats *stats, const char *name)
{
    WF_EACH (entry, stats->entries)
        if (wf_equal((*entry)->name, name))
            return *entry;
    wf_stats_entry *entry = WF_NEW(stats->scope, wf_stats_entry);
    entry->name = wf_copy(stats->scope, name);
    entry->seconds = hinted_seconds(stats->variant, name);
    WF_PUSH(stats->scope, &stats->entries, entry);
    return entry;
}

wf_stats wf_stats_open(wf_scope *s, const wf_store *store, const char *subject,
                       const wf_variant *variant)
{
    wf_stats stats = {.scope = s, .store = store, .subject = subject, .variant = variant};
    WF_JSON_EACH (unit, wf_json_get(wf_store_recall(s, store, "units", subject), "units")) {
        wf_stats_entry *entry = WF_NEW(s, wf_stats_entry);
        *entry = (wf_stats_entry){
            .name = wf_json_text(unit, "name"),
            .shape = {.peak = wf_json_count(unit, "peak"), .tail = wf_json_count(unit, "tail")},
            .seconds = (double)wf_json_count(unit, "milliseconds") / 1000,
        };
        if (entry->name)
            WF_PUSH(s, &stats.entries, entry);
    }
    return stats;
}

void wf_stats_save(const wf_stats *stats)
{
    if (!stats->compiled)
        return;
    WF_SCOPE(scratch, stats->scope);
    wf_json note = wf_json_new_document(scratch), units = wf_json_add_array(note, "units");
    WF_EACH (item, stats->entries) {
        const wf_stats_entry *entry = *item;
        if (!entry->shape.peak)
            continue;
        wf_json unit = wf_json_add_object(units, NULL);
        wf_json_add_path(unit, "name", entry->name);
        wf_json_add_count(unit, "peak", entry->shape.peak);
        wf_json_add_count(unit, "tail", entry->shape.tail);
        wf_json_add_count(unit, "milliseconds", (uint64_t)(entry->seconds * 1000));
    }
    wf_store_remember(note, stats->store, "units", stats->subject);
}

void wf_stats_note_compiled(wf_stats *stats, wf_stats_entry *entry, wf_shape shape, double seconds)
{
    stats->compiled++;
    entry->is_done = true;
    stats->seconds += seconds;
    if (entry->seconds > 0) {
        wf_pace *pace = wf_is_gpu_source(entry->name) ? &stats->gpu_pace : &stats->host_pace;
        pace->expected += entry->seconds;
        pace->actual += seconds;
    }
    entry->shape = shape;
    entry->seconds = seconds;
    entry->pending -= entry->pending > 0;
}

void wf_stats_note_cached(wf_stats *stats, wf_stats_entry *entry)
{
    stats->cached++;
    entry->is_done = true;
    entry->pending -= entry->pending > 0;
}

size_t wf_stats_pending(const wf_stats *stats)
{
    size_t pending = 0;
    WF_EACH (entry, stats->entries)
        pending += (*entry)->pending;
    return pending;
}

/* Returns the unit's expected time, which is 0 while there is nothing to go by. */
static double seconds_of(const wf_stats *stats, const wf_stats_entry *entry)
{
    /* Hints were timed on another machine, and maybe with other features. */
    double expected = stats->host_pace.expected + stats->gpu_pace.expected;
    double pace = expected > 0 ? (stats->host_pace.actual + stats->gpu_pace.actual) / expected : 1;
    if (entry->seconds > 0)
        return entry->seconds * pace;
    return stats->compiled ? stats->seconds / (double)stats->compiled : 0;
}

/* The compiler time that the pending units need in all. */
static double seconds_pending(const wf_stats *stats)
{
    double total = 0;
    WF_EACH (entry, stats->entries)
        total += (double)(*entry)->pending * seconds_of(stats, *entry);
    return total;
}

double wf_stats_share(const wf_stats *stats, const wf_stats_entry *entry,
                      const wf_build_report *report)
{
    double own = seconds_of(stats, entry);
    if (own <= 0)
        return 1 / (double)WF_MAX(wf_stats_pending(stats) + report->unannounced, (size_t)1);
    double left = seconds_pending(stats) + (double)report->unannounced * own;
    WF_EACH (unit, report->started)
        left -= unit->seconds;
    return own / WF_MAX(left, own);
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

/*
 * One unit can take fifty times as long as the next, and the short ones finish first. So a unit's
 * time is never guessed from the others'. It must have its own, from a recipe or an earlier build,
 * and a unit of its kind must have finished, to show how this build's pace compares.
 */
const char *wf_time_left(wf_scope *s, const wf_stats *stats, const wf_build_report *report,
                         double elapsed)
{
    double total = 0, longest = 0, spent = stats->seconds;
    size_t pending = wf_stats_pending(stats);
    bool may_take_longer = report->unannounced;
    WF_EACH (item, stats->entries) {
        const wf_stats_entry *entry = *item;
        wf_pace pace = wf_is_gpu_source(entry->name) ? stats->gpu_pace : stats->host_pace;
        /* The last build had this unit, so this one may yet announce it. */
        may_take_longer |= !entry->pending && !entry->is_done;
        if (!entry->pending)
            continue;
        if (entry->seconds <= 0 || pace.actual <= 0)
            return NULL;
        double whole = entry->seconds * pace.actual / pace.expected;
        size_t waiting = entry->pending;
        WF_EACH (unit, report->started) {
            if (unit->entry != entry || !waiting)
                continue;
            waiting--;
            spent += unit->seconds;
            total += WF_MAX(whole - unit->seconds, 0.0);
            longest = WF_MAX(longest, whole - unit->seconds);
            may_take_longer |= unit->seconds > whole;
        }
        total += (double)waiting * whole;
        longest = WF_MAX(longest, waiting ? whole : 0);
    }
    /* If some units were in the cache, then those that have not started may be there too. */
    bool may_end_sooner = stats->cached && pending > report->started.count;
    if (total < 1 || (may_take_longer && may_end_sooner))
        return NULL;
    const char *bound = may_end_sooner ? "up to" : "about";
    double at_once = WF_MIN(spent / elapsed, (double)pending);
    return wf_format(s, "%s %s left", may_take_longer ? "at least" : bound,
                     wf_duration_text(s, WF_MAX(longest, total / at_once)));
}

void wf_show_build_progress(wf_scope *s, const wf_stats *stats, const wf_build_report *report,
                            double elapsed)
{
    WF_SCOPE(scratch, s);
    size_t done = stats->compiled + stats->cached;
    size_t total = done + wf_stats_pending(stats) + report->unannounced;
    if (!total)
        return;
    const char *left = wf_time_left(scratch, stats, report, elapsed);
    wf_progress(scratch, done, total,
                wf_format(scratch, "%zu/%zu units%s, %zu running%s, %s of %s%s%s", done, total,
                          left ? wf_format(scratch, ", %s", left) : "", report->running,
                          report->paused ? wf_format(scratch, ", %zu paused", report->paused) : "",
                          wf_size_text(scratch, report->used), wf_size_text(scratch, report->limit),
                          report->detail ? "; " : "", report->detail ? report->detail : ""));
}
