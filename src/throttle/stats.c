#include "throttle/stats.h"

#include <fnmatch.h>

static double hinted_seconds(const wf_variant *variant, const char *name)
{
    if (variant)
        WF_EACH (hint, variant->unit_times)
            if (fnmatch(hint->pattern, name, 0) == 0)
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
        stats->foretold += entry->seconds;
        stats->foretold_took += seconds;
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

double wf_stats_seconds_pending(const wf_stats *stats)
{
    /* Hints were timed on another machine, and maybe with other features. */
    double pace = stats->foretold > 0 ? stats->foretold_took / stats->foretold : 1;
    double mean = stats->compiled ? stats->seconds / (double)stats->compiled : 0, total = 0;
    WF_EACH (item, stats->entries) {
        const wf_stats_entry *entry = *item;
        total += (double)entry->pending * (entry->seconds > 0 ? entry->seconds * pace : mean);
    }
    return total;
}
