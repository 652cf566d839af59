#include "throttle/scheduler.h"

#include "base/units.h"

/* This is assumed until a unit has finished. flash-attn's units stay under 0.35. */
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

/* Returns the memory to reserve for the unit, including what it has now. */
static uint64_t forecast_claim(const wf_forecast *forecast, const wf_curve *curve)
{
    const wf_unit_kind *kind = curve->is_gpu_code ? &forecast->gpu : &forecast->host;
    uint64_t expected = expected_peak(kind, curve);
    if (curve->shape.settled)
        expected = WF_MIN(expected, expected_tail(kind, curve));
    return WF_MAX(padded(WF_MAX(expected, curve->memory)), curve->floor);
}

/* Settled units come first, since they free their memory soonest. Then older ones do. */
static int by_priority(const void *left, const void *right)
{
    const wf_unit *a = *(wf_unit *const *)left, *b = *(wf_unit *const *)right;
    if (a->curve.shape.settled != b->curve.shape.settled)
        return a->curve.shape.settled ? -1 : 1;
    return WF_ORDER(a->place, b->place);
}

/* The ceiling is the limit less what memory could grow by before the next step takes effect. */
static int64_t ceiling_of(uint64_t limit, uint64_t surge)
{
    uint64_t margin = WF_MAX(limit / 24, 3 * surge);
    return (int64_t)(limit - WF_MIN(margin, limit / 4));
}

static void note_growth(wf_scheduler *scheduler, uint64_t used)
{
    uint64_t growth = scheduler->used && used > scheduler->used ? used - scheduler->used : 0;
    scheduler->surge = WF_MAX(growth, scheduler->surge - scheduler->surge / 64);
    scheduler->used = used;
}

/* What this build may have beside the others. */
typedef struct {
    int64_t to_keep;  /* later builds kill their units first */
    int64_t to_run;   /* earlier builds must still have their claims */
    int64_t to_start; /* every other build must still have its claims */
    int64_t alone;    /* under its own limit, which bounds the last two as well */
    bool is_first;
} allowance;

static bool goes_before(const wf_neighbour *other, uint64_t turn)
{
    uint64_t theirs = other->share.turn;
    return theirs && (!turn || theirs < turn || (theirs == turn && other->wins_ties));
}

static allowance allowance_of(const wf_scheduler *scheduler, const wf_other_builds *others)
{
    uint64_t budget = WF_MAX(scheduler->share.budget, scheduler->limit), surge = scheduler->surge;
    WF_EACH (other, *others) {
        budget = WF_MAX(budget, other->share.budget);
        surge += other->share.surge;
    }
    int64_t all = ceiling_of(budget, surge), own = ceiling_of(scheduler->limit, scheduler->surge);
    allowance left = {all, all, all, own, true};
    WF_EACH (other, *others) {
        const wf_share *share = &other->share;
        bool is_before = goes_before(other, scheduler->share.turn);
        uint64_t used = is_before && share->is_short ? budget : share->used;
        left.to_keep -= (int64_t)(used - (is_before ? 0 : share->in_units));
        left.to_run -= (int64_t)(used + (is_before ? share->claimed + share->wanted : 0));
        left.to_start -= (int64_t)(used + share->claimed + share->wanted * is_before);
        left.is_first &= !is_before;
    }
    left.to_run = WF_MIN(left.to_run, own);
    left.to_start = WF_MIN(left.to_start, own);
    return left;
}

/*
 * Pausing frees nothing, so past a ceiling the youngest units are killed. The last one is killed
 * only for an earlier build, or if it was accelerated.
 */
static uint64_t shed(wf_units *active, uint64_t used, const allowance *allowed)
{
    while (((int64_t)used > allowed->to_keep && active->count > allowed->is_first) ||
           ((int64_t)used > allowed->alone &&
            (active->count > 1 || WF_ANY(unit, *active, (*unit)->is_accelerated)))) {
        wf_unit *unit = active->items[--active->count];
        unit->state = WF_DYING;
        used -= unit->curve.memory;
    }
    return used;
}

/* Each unit runs while those before it can still have their claims. */
static void share_room(wf_scheduler *scheduler, const wf_units *active, const allowance *allowed)
{
    uint64_t *claimed = &scheduler->share.claimed;
    WF_EACH (item, *active) {
        wf_unit *unit = *item;
        bool has_room = allowed->to_run > (int64_t)(scheduler->used + *claimed);
        unit->state =
            has_room || (item == active->items && allowed->is_first) ? WF_RUNNING : WF_PAUSED;
        *claimed += forecast_claim(&scheduler->forecast, &unit->curve) - unit->curve.memory;
    }
}

static void admit(wf_scheduler *scheduler, size_t active, const allowance *allowed)
{
    wf_share *share = &scheduler->share;
    WF_EACH (item, scheduler->units) {
        wf_unit *unit = *item;
        if (unit->state != WF_WAITING)
            continue;
        if (unit->losses == WF_MOST_LOSSES - 1)
            unit->curve.floor = scheduler->limit;
        /* A unit starts on a part of its claim, and is paused if the rest is not free in time. */
        uint64_t claim = forecast_claim(&scheduler->forecast, &unit->curve);
        uint64_t deposit = unit->curve.floor ? claim : claim / 4;
        bool has_room = allowed->to_start >= (int64_t)(scheduler->used + share->claimed + deposit);
        if ((active || !allowed->is_first) && (!has_room || active >= scheduler->slots)) {
            share->wanted = active ? 0 : claim;
            return;
        }
        share->claimed += claim;
        unit->state = WF_RUNNING;
        unit->place = active++ ? ++share->started : share->turn;
    }
}

/* Places count on from the other builds', so that all the units are in one order. */
static void take_turn(wf_scheduler *scheduler, const wf_units *active,
                      const wf_other_builds *others)
{
    wf_share *share = &scheduler->share;
    WF_EACH (other, *others)
        share->started = WF_MAX(share->started, other->share.started);
    if (active->count) {
        share->turn = UINT64_MAX;
        WF_EACH (unit, *active)
            share->turn = WF_MIN(share->turn, (*unit)->place);
    } else if (!share->wanted || !scheduler->units.count) {
        share->turn = scheduler->units.count ? ++share->started : 0;
    }
}

bool wf_scheduler_step(wf_scope *s, wf_scheduler *scheduler, uint64_t other,
                       const wf_other_builds *others)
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
    note_growth(scheduler, used);
    take_turn(scheduler, &active, others);
    wf_share *share = &scheduler->share;
    share->used = used;
    share->in_units = used - other;
    share->surge = scheduler->surge;
    share->claimed = share->wanted = share->is_short = 0;

    allowance allowed = allowance_of(scheduler, others);
    size_t before = active.count;
    uint64_t staying = shed(&active, used - leaving, &allowed);
    if ((int64_t)staying > allowed.alone)
        return false;
    share_room(scheduler, &active, &allowed);
    if (!is_shedding && active.count == before)
        admit(scheduler, active.count, &allowed);
    return true;
}

bool wf_scheduler_wait_for(wf_scheduler *scheduler, const wf_other_builds *others)
{
    if (!WF_ANY(other, *others, other->share.in_units))
        return false;
    bool is_first = !WF_ANY(other, *others, goes_before(other, scheduler->share.turn));
    WF_EACH (unit, scheduler->units)
        if ((*unit)->state == WF_RUNNING || (*unit)->state == WF_PAUSED)
            (*unit)->state = is_first ? WF_PAUSED : WF_DYING;
    scheduler->share.is_short = is_first;
    return true;
}

static uint64_t threads_within(uint64_t memory, uint64_t claim)
{
    /* On causal-conv1d's largest unit, each thread adds about a ninth to the peak. */
    enum { THREADS_PER_PEAK = 8 };
    return memory > claim ? 1 + THREADS_PER_PEAK * (memory - claim) / claim : 1;
}

uint64_t wf_scheduler_threads(const wf_scheduler *scheduler, const wf_unit *unit, double share)
{
    enum { MOST_THREADS = 16 };
    uint64_t claim = WF_MAX(forecast_claim(&scheduler->forecast, &unit->curve), WF_MIB);
    if (unit->is_retry || claim >= scheduler->limit)
        return 1;
    /* Memory runs about twice as many units as fit at their peaks. The other cores are idle. */
    uint64_t kept_idle = scheduler->slots / (2 * scheduler->limit / claim),
             fair = (uint64_t)((double)scheduler->slots * share + 0.9),
             affordable = threads_within(scheduler->limit, claim);
    /* ptxas comes last, when the shorter units have left their cores. */
    if (fair > 1 && scheduler->has_every_core)
        fair = WF_MAX(fair, threads_within((uint64_t)((double)scheduler->limit * share), claim));
    uint64_t most = WF_MIN(WF_MIN(scheduler->slots, affordable), (uint64_t)MOST_THREADS);
    return WF_MAX(WF_MIN(WF_MAX(fair, kept_idle), most), (uint64_t)1);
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
    /* A unit that outgrew its expected tail keeps its whole claim, or it would be killed again. */
    if (!was_lost && old->settled_from)
        fresh.floor = WF_MAX(old->floor, old->shape.peak + old->shape.peak / 4);
    *unit = (wf_unit){.curve = fresh, .losses = unit->losses + was_lost, .is_retry = true};
    return unit->losses < WF_MOST_LOSSES;
}

void wf_scheduler_remove(wf_scheduler *scheduler, const wf_unit *unit)
{
    WF_KEEP_IF(item, scheduler->units, *item != unit);
}
