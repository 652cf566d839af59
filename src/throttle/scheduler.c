#include "throttle/scheduler.h"

#include "base/units.h"

#include <string.h>

/* Until a unit has shown otherwise. flash-attn's stay under 0.35. */
static const double USUAL_TAIL_RATIO = 0.4;

static uint64_t padded(uint64_t memory)
{
    return memory + memory / 16;
}

wf_forecast wf_forecast_start(uint64_t limit, uint64_t hint)
{
    return (wf_forecast){
        .host.guess = WF_MIN(WF_GIB, limit / 8),
        .gpu.guess = hint ? hint : WF_MIN(4 * WF_GIB, limit / 4),
    };
}

static uint64_t expected_peak(const wf_unit_kind *kind, const wf_curve *curve)
{
    if (curve->past.peak)
        return curve->past.peak;
    uint64_t peak = WF_MAX(kind->guess >> WF_MIN(kind->finished, 63), kind->largest_running);
    for (size_t i = 0; i < WF_COUNT(kind->recent); i++)
        peak = WF_MAX(peak, kind->recent[i].peak);
    return peak;
}

static uint64_t expected_tail(const wf_unit_kind *kind, const wf_curve *curve)
{
    if (curve->past.peak)
        return curve->past.tail;
    double ratio = 0;
    for (size_t i = 0; i < WF_COUNT(kind->recent); i++)
        ratio = WF_MAX(ratio, kind->recent[i].tail_ratio);
    return (uint64_t)((double)curve->settled_from * (kind->finished ? ratio : USUAL_TAIL_RATIO));
}

void wf_forecast_observe(wf_forecast *forecast, wf_curve *curve, uint64_t memory)
{
    wf_unit_kind *kind = curve->is_gpu_code ? &forecast->gpu : &forecast->host;
    wf_shape *shape = &curve->shape;
    /* Only rises count: the samples on the way down from the peak are not the tail. */
    if (curve->settled_from && memory > curve->memory)
        shape->tail = WF_MAX(shape->tail, memory);
    curve->memory = memory;
    shape->peak = WF_MAX(shape->peak, memory);
    kind->largest_running = WF_MAX(kind->largest_running, memory);

    /* A small hump, such as the preprocessor's, is not the spike. */
    shape->settled = memory < shape->peak / 2 && shape->peak >= expected_peak(kind, curve) / 3;
    if (shape->settled && !curve->settled_from)
        curve->settled_from = shape->peak;
}

void wf_forecast_learn(wf_forecast *forecast, const wf_curve *finished)
{
    wf_unit_kind *kind = finished->is_gpu_code ? &forecast->gpu : &forecast->host;
    size_t slot = kind->finished++ % WF_COUNT(kind->recent);
    kind->recent[slot].peak = finished->shape.peak;
    kind->recent[slot].tail_ratio =
        finished->settled_from ? (double)finished->shape.tail / (double)finished->settled_from : 0;
    kind->largest_running = 0;
}

/* The memory to keep for the unit, including what it has. */
static uint64_t forecast_claim(const wf_forecast *forecast, const wf_curve *curve)
{
    const wf_unit_kind *kind = curve->is_gpu_code ? &forecast->gpu : &forecast->host;
    uint64_t expected = expected_peak(kind, curve);
    if (curve->shape.settled)
        expected = WF_MIN(expected, expected_tail(kind, curve));
    return WF_MAX(padded(WF_MAX(expected, curve->memory)), curve->floor);
}

/* Settled units come first: they need little more, and free their memory soonest. Then the old. */
static int by_priority(const void *left, const void *right)
{
    const wf_unit *a = *(wf_unit *const *)left, *b = *(wf_unit *const *)right;
    if (a->curve.shape.settled != b->curve.shape.settled)
        return a->curve.shape.settled ? -1 : 1;
    return WF_ORDER(a->place, b->place);
}

/* The limit, less what the build could add before the next step has been carried out. */
static uint64_t update_ceiling(wf_scheduler *scheduler, uint64_t used)
{
    uint64_t growth = scheduler->used && used > scheduler->used ? used - scheduler->used : 0;
    scheduler->surge = WF_MAX(growth, scheduler->surge - scheduler->surge / 64);
    scheduler->used = used;
    uint64_t margin = WF_MAX(scheduler->limit / 24, 3 * scheduler->surge);
    return scheduler->limit - WF_MIN(margin, scheduler->limit / 4);
}

/* Pausing frees nothing, so past the ceiling the youngest have to go. One is always left. */
static uint64_t shed(wf_units *active, uint64_t used, uint64_t ceiling)
{
    while (used > ceiling && active->count > 1) {
        wf_unit *unit = active->items[--active->count];
        unit->state = WF_DYING;
        used -= unit->curve.memory;
    }
    return used;
}

/* Each unit runs while those before it can still have their claims. Returns what is left over. */
static int64_t share_room(const wf_scheduler *scheduler, const wf_units *active, int64_t room)
{
    WF_EACH (item, *active) {
        wf_unit *unit = *item;
        unit->state = room > 0 || item == active->items ? WF_RUNNING : WF_PAUSED;
        room -= (int64_t)(forecast_claim(&scheduler->forecast, &unit->curve) - unit->curve.memory);
    }
    return room;
}

static void admit(wf_scheduler *scheduler, size_t active, int64_t room)
{
    WF_EACH (item, scheduler->units) {
        wf_unit *unit = *item;
        if (unit->state != WF_WAITING)
            continue;
        if (unit->losses == WF_MOST_LOSSES - 1)
            unit->curve.floor = scheduler->limit;
        /* It can start on a part of its claim, and is paused if the rest is not free in time. */
        uint64_t claim = forecast_claim(&scheduler->forecast, &unit->curve);
        uint64_t deposit = unit->curve.floor ? claim : claim / 4;
        if (active && (room < (int64_t)deposit || active >= scheduler->slots))
            return;
        room -= (int64_t)claim;
        unit->state = WF_RUNNING;
        unit->place = scheduler->started++;
        active++;
    }
}

bool wf_scheduler_step(wf_scope *s, wf_scheduler *scheduler, uint64_t other)
{
    WF_SCOPE(scratch, s);
    wf_units active = {0};
    uint64_t used = other, leaving = 0;
    bool is_shedding = false;
    WF_EACH (item, scheduler->units) {
        wf_unit *unit = *item;
        used += unit->curve.memory;
        if (unit->state == WF_DYING) {
            leaving += unit->curve.memory;
            is_shedding = true;
        } else if (unit->state != WF_WAITING) {
            WF_PUSH(scratch, &active, unit);
        }
    }
    WF_SORT(active, by_priority);

    uint64_t ceiling = update_ceiling(scheduler, used);
    uint64_t staying = shed(&active, used - leaving, ceiling);
    if (staying > ceiling)
        return false;
    int64_t room = share_room(scheduler, &active, (int64_t)ceiling - (int64_t)used);
    if (!is_shedding && staying == used)
        admit(scheduler, active.count, room);
    return true;
}

bool wf_scheduler_requeue(wf_unit *unit)
{
    const wf_curve *old = &unit->curve;
    bool was_lost = unit->state != WF_DYING;
    wf_curve fresh = {.is_gpu_code = old->is_gpu_code, .past = old->past, .floor = old->floor};
    if (was_lost)
        fresh.floor = 2 * WF_MAX(old->floor, old->shape.peak);
    else if (old->past.peak < old->shape.peak)
        fresh.past = (wf_shape){0};
    /* One that outgrew its tail would be shed again if it were trusted again. */
    if (!was_lost && old->settled_from)
        fresh.floor = WF_MAX(old->floor, old->shape.peak + old->shape.peak / 4);
    *unit = (wf_unit){.curve = fresh, .losses = unit->losses + was_lost};
    return unit->losses < WF_MOST_LOSSES;
}

void wf_scheduler_remove(wf_scheduler *scheduler, const wf_unit *unit)
{
    WF_KEEP_IF(item, scheduler->units, *item != unit);
}
