#include "compile/ledger.h"

#include <fnmatch.h>

static double hinted_seconds(const wf_variant *variant, const char *name)
{
    if (variant)
        WF_EACH (hint, variant->unit_times)
            if (fnmatch(hint->pattern, name, 0) == 0)
                return (double)hint->seconds;
    return 0;
}

wf_ledger_entry *wf_ledger_find(wf_ledger *ledger, const char *name)
{
    WF_EACH (entry, ledger->entries)
        if (wf_equal((*entry)->name, name))
            return *entry;
    wf_ledger_entry *entry = WF_NEW(ledger->scope, wf_ledger_entry);
    entry->name = wf_copy(ledger->scope, name);
    entry->seconds = hinted_seconds(ledger->variant, name);
    WF_PUSH(ledger->scope, &ledger->entries, entry);
    return entry;
}

wf_ledger wf_ledger_open(wf_scope *s, const wf_store *store, const char *subject,
                         const wf_variant *variant)
{
    wf_ledger ledger = {.scope = s, .store = store, .subject = subject, .variant = variant};
    WF_JSON_EACH (unit, wf_json_get(wf_store_recall(s, store, "units", subject), "units")) {
        wf_ledger_entry *entry = WF_NEW(s, wf_ledger_entry);
        *entry = (wf_ledger_entry){
            .name = wf_json_text(unit, "name"),
            .shape = {.peak = wf_json_count(unit, "peak"), .tail = wf_json_count(unit, "tail")},
            .seconds = (double)wf_json_count(unit, "milliseconds") / 1000,
        };
        if (entry->name)
            WF_PUSH(s, &ledger.entries, entry);
    }
    return ledger;
}

void wf_ledger_save(const wf_ledger *ledger)
{
    if (!ledger->compiled)
        return;
    WF_SCOPE(scratch, ledger->scope);
    wf_json note = wf_json_new_document(scratch), units = wf_json_add_array(note, "units");
    WF_EACH (item, ledger->entries) {
        const wf_ledger_entry *entry = *item;
        if (!entry->shape.peak)
            continue;
        wf_json unit = wf_json_add_object(units, NULL);
        wf_json_add_text(unit, "name", entry->name);
        wf_json_add_count(unit, "peak", entry->shape.peak);
        wf_json_add_count(unit, "tail", entry->shape.tail);
        wf_json_add_count(unit, "milliseconds", (uint64_t)(entry->seconds * 1000));
    }
    wf_store_remember(note, ledger->store, "units", ledger->subject);
}

void wf_ledger_note_compiled(wf_ledger *ledger, wf_ledger_entry *entry, wf_shape shape,
                             double seconds)
{
    ledger->compiled++;
    entry->is_done = true;
    ledger->seconds += seconds;
    if (entry->seconds > 0) {
        ledger->foretold += entry->seconds;
        ledger->foretold_took += seconds;
    }
    entry->shape = shape;
    entry->seconds = seconds;
    entry->pending -= entry->pending > 0;
}

void wf_ledger_note_cached(wf_ledger *ledger, wf_ledger_entry *entry)
{
    ledger->cached++;
    entry->is_done = true;
    entry->pending -= entry->pending > 0;
}

size_t wf_ledger_pending(const wf_ledger *ledger)
{
    size_t pending = 0;
    WF_EACH (entry, ledger->entries)
        pending += (*entry)->pending;
    return pending;
}

double wf_ledger_seconds_pending(const wf_ledger *ledger)
{
    /* Hints were timed on another machine, and maybe with other features. */
    double pace = ledger->foretold > 0 ? ledger->foretold_took / ledger->foretold : 1;
    double mean = ledger->compiled ? ledger->seconds / (double)ledger->compiled : 0, total = 0;
    WF_EACH (item, ledger->entries) {
        const wf_ledger_entry *entry = *item;
        total += (double)entry->pending * (entry->seconds > 0 ? entry->seconds * pace : mean);
    }
    return total;
}
