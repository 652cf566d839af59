#include "compile/progress.h"

#include "base/units.h"

struct tally {
    size_t running, paused, unannounced;
    double seconds; /* spent on units that are not done */
    const wf_shim *oldest;
};

static struct tally take_tally(const wf_crew *crew)
{
    struct tally tally = {0};
    WF_EACH (item, crew->shims) {
        const wf_shim *shim = *item;
        if (!shim->entry)
            continue;
        tally.unannounced += !shim->entry->pending;
        tally.running += shim->unit.state == WF_RUNNING;
        tally.paused += shim->unit.state == WF_PAUSED;
        tally.seconds += shim->seconds;
        if (shim->group && (!tally.oldest || shim->seconds > tally.oldest->seconds))
            tally.oldest = shim;
    }
    return tally;
}

static const char *estimate(wf_scope *s, const wf_ledger *ledger, const struct tally *tally,
                            double elapsed)
{
    double left = wf_ledger_seconds_pending(ledger) - tally->seconds;
    double spent = ledger->seconds + tally->seconds;
    /* Until a unit has finished, neither the pace nor the concurrency is known. */
    if (!ledger->compiled || left <= 0 || spent <= 0)
        return "";
    double at_once = WF_MIN(spent / elapsed, (double)wf_ledger_pending(ledger));
    return wf_format(s, ", about %s left", wf_duration_text(s, left / at_once));
}

void wf_show_build_progress(wf_scope *s, const wf_crew *crew, double elapsed)
{
    WF_SCOPE(scratch, s);
    const wf_ledger *ledger = crew->ledger;
    struct tally tally = take_tally(crew);
    size_t done = ledger->compiled + ledger->cached;
    size_t total = done + wf_ledger_pending(ledger) + tally.unannounced;
    if (!total)
        return;
    const wf_shim *oldest = tally.oldest;
    wf_progress(scratch, done, total,
                wf_format(scratch, "%zu/%zu units%s, %zu running%s, %s of %s%s", done, total,
                          estimate(scratch, ledger, &tally, elapsed), tally.running,
                          tally.paused ? wf_format(scratch, ", %zu paused", tally.paused) : "",
                          wf_size_text(scratch, crew->scheduler.used),
                          wf_size_text(scratch, crew->scheduler.limit),
                          oldest ? wf_format(scratch, "; %s for %s in %s", oldest->entry->name,
                                             wf_duration_text(scratch, oldest->seconds),
                                             wf_size_text(scratch, oldest->unit.curve.memory))
                                 : ""));
}
