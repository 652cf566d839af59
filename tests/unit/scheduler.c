#include "throttle/scheduler.h"
#include "base/units.h"
#include "harness.h"

#include <inttypes.h>

/* Climbs to its peak, then drops to its tail. Times are in steps of the scheduler. */
typedef struct {
    wf_unit unit;
    uint64_t peak, tail;
    uint64_t start, top, end; /* of the climb; and of the unit */
    uint64_t age;
} model;

typedef struct {
    uint64_t steps, peak, shed;
    bool fits;
} outcome;

static const uint64_t OTHER = 400 * WF_MIB;

static uint64_t memory_of(const model *m)
{
    if (m->age < m->start)
        return m->tail * m->age / m->start;
    if (m->age > m->top)
        return m->tail;
    uint64_t base = m->start ? m->tail : 0;
    return base + (m->peak - base) * (m->age - m->start) / (m->top - m->start);
}

static void advance(wf_scheduler *scheduler, model *m, outcome *result)
{
    if (m->unit.state == WF_DYING) {
        CHECK(wf_scheduler_requeue(&m->unit));
        m->age = 0;
        result->shed++;
    } else if (m->unit.state == WF_RUNNING && ++m->age == m->end) {
        wf_forecast_learn(&scheduler->forecast, &m->unit.curve);
        wf_scheduler_remove(scheduler, &m->unit);
        m->unit = (wf_unit){0};
    } else if (m->unit.state != WF_WAITING) {
        wf_forecast_observe(&scheduler->forecast, &m->unit.curve, memory_of(m));
    }
}

static outcome simulate(wf_scope *s, model *models, size_t count, uint64_t limit)
{
    wf_scheduler scheduler = {.limit = limit, .slots = 16, .forecast = wf_forecast_start(limit, 0)};
    outcome result = {.fits = true};
    for (size_t i = 0; i < count; i++) {
        models[i].unit.curve.is_gpu_code = true;
        WF_PUSH(s, &scheduler.units, &models[i].unit);
    }
    for (; scheduler.units.count && result.fits; result.steps++) {
        CHECK_THAT(result.steps < 1000000, "it never finishes");
        for (size_t i = 0; i < count; i++)
            advance(&scheduler, &models[i], &result);
        result.fits = wf_scheduler_step(s, &scheduler, OTHER, &(wf_other_builds){0});
        result.peak = WF_MAX(result.peak, scheduler.used);
    }
    return result;
}

TEST(scheduler_finishes_any_mix_of_curves_inside_the_limit)
{
    for (int round = 0; round < 60; round++) {
        model models[16] = {0};
        uint64_t limit = (10 + random_below(30)) * WF_GIB;
        for (model *m = models; m < models + WF_COUNT(models); m++) {
            m->peak = (100 + random_below(7000)) * WF_MIB;
            m->tail = m->peak * (5 + random_below(96)) / 100;
            m->start = random_below(2) * (200 + random_below(400));
            m->top = m->start + 200 + random_below(300);
            m->end = m->top + 1 + random_below(1000);
        }
        outcome result = simulate(s, models, WF_COUNT(models), limit);
        CHECK_THAT(result.fits && result.peak <= limit, "round %d reached %" PRIu64 " of %" PRIu64,
                   round, result.peak, limit);
    }
}

TEST(scheduler_staggers_early_spikes)
{
    model models[48] = {0};
    uint64_t work = 0;
    for (model *m = models; m < models + WF_COUNT(models); m++) {
        m->peak = (3300 + random_below(3400)) * WF_MIB;
        m->tail = m->peak * 3 / 10;
        m->top = 200;
        work += m->end = 800 + random_below(2000);
    }
    /* In 16 GiB, two of the largest units are safe side by side. */
    outcome result = simulate(s, models, WF_COUNT(models), 16 * WF_GIB);
    CHECK_THAT(result.steps * 2 < work / 2, "%" PRIu64 " steps for %" PRIu64, result.steps, work);
    CHECK(result.shed < 8);
}

TEST(scheduler_is_not_held_back_by_one_large_unit_among_small_ones)
{
    model models[400] = {0};
    for (model *m = models; m < models + WF_COUNT(models); m++)
        *m = (model){.peak = m == models ? 7 * WF_GIB : 200 * WF_MIB,
                     .tail = 200 * WF_MIB,
                     .top = 90,
                     .end = 100};
    outcome result = simulate(s, models, WF_COUNT(models), 16 * WF_GIB);
    CHECK_THAT(result.steps < 2 * WF_COUNT(models) * 100 / 16, "%" PRIu64 " steps", result.steps);
}

TEST(scheduler_gives_up_on_a_unit_that_does_not_fit_alone)
{
    model models[3] = {0};
    for (model *m = models; m < models + WF_COUNT(models); m++)
        *m = (model){.peak = 9 * WF_GIB, .tail = WF_GIB, .top = 400, .end = 500};
    outcome result = simulate(s, models, WF_COUNT(models), 8 * WF_GIB);
    CHECK(!result.fits && result.peak <= 8 * WF_GIB);
}

TEST(scheduler_tries_a_hurried_unit_again_before_it_gives_up)
{
    wf_unit unit = {.state = WF_RUNNING, .curve.memory = 9 * WF_GIB, .is_accelerated = true};
    wf_scheduler scheduler = {.limit = 8 * WF_GIB, .slots = 16};
    WF_PUSH(s, &scheduler.units, &unit);
    CHECK(wf_scheduler_step(s, &scheduler, OTHER, &(wf_other_builds){0}) && unit.state == WF_DYING);
    CHECK(wf_scheduler_requeue(&unit) && wf_scheduler_threads(&scheduler, &unit, 1) == 1);
}

static uint64_t threads_for(uint64_t limit, double share, bool has_every_core)
{
    wf_scheduler scheduler = {.limit = limit,
                              .slots = 16,
                              .has_every_core = has_every_core,
                              .forecast = wf_forecast_start(limit, 6 * WF_GIB)};
    return wf_scheduler_threads(&scheduler, &(wf_unit){.curve.is_gpu_code = true}, share);
}

TEST(scheduler_lends_the_cores_that_the_queue_or_the_memory_leaves_idle)
{
    CHECK(threads_for(128 * WF_GIB, 1.0 / 72, false) == 1);
    CHECK(threads_for(128 * WF_GIB, 1.0 / 4, false) == 4);
    CHECK(threads_for(16 * WF_GIB, 1.0 / 72, false) == 3);
    CHECK(threads_for(7 * WF_GIB, 1, false) == 1);
}

TEST(scheduler_offers_a_long_unit_every_core_that_its_share_of_the_memory_allows)
{
    CHECK(threads_for(128 * WF_GIB, 1.0 / 4, true) == 16);
    CHECK(threads_for(128 * WF_GIB, 1.0 / 16, true) == 1);
    CHECK(threads_for(40 * WF_GIB, 1.0 / 4, true) == 5);
}

enum { BUILDS = 3, UNITS = 6 };

/* With `is_machine`, the limit is not --memory, and each sees only what the others leave of it. */
static bool step_beside(wf_scope *s, wf_scheduler builds[BUILDS], size_t own, uint64_t limit,
                        bool is_machine)
{
    WF_SCOPE(scratch, s);
    wf_scheduler *build = &builds[own];
    wf_other_builds others = {0};
    build->limit = build->share.budget = limit;
    for (size_t i = 0; i < BUILDS; i++) {
        if (i == own)
            continue;
        WF_PUSH(scratch, &others, (wf_neighbour){builds[i].share, i < own});
        build->limit -= is_machine ? WF_MIN(builds[i].used, build->limit) : 0;
    }
    return wf_scheduler_step(s, build, OTHER, &others) ||
           (is_machine && wf_scheduler_wait_for(build, &others));
}

TEST(scheduler_finishes_several_builds_inside_one_limit)
{
    for (int round = 0; round < 60; round++) {
        wf_scheduler builds[BUILDS];
        model models[BUILDS][UNITS] = {0};
        uint64_t limit = (11 + random_below(10)) * WF_GIB;
        for (size_t i = 0; i < BUILDS; i++) {
            builds[i] = (wf_scheduler){.slots = 16, .forecast = wf_forecast_start(limit, 0)};
            for (model *m = models[i]; m < models[i] + UNITS; m++) {
                m->peak = (100 + random_below(7000)) * WF_MIB;
                m->tail = m->peak * (5 + random_below(96)) / 100;
                m->top = 200 + random_below(300);
                m->end = m->top + 1 + random_below(500);
                m->unit.curve.is_gpu_code = true;
                WF_PUSH(s, &builds[i].units, &m->unit);
            }
        }
        for (size_t steps = 0, left = 1; left; steps++) {
            uint64_t used = left = 0;
            CHECK_THAT(steps < 100000, "round %d never finishes", round);
            for (size_t i = 0; i < BUILDS; i++) {
                for (model *m = models[i]; m < models[i] + UNITS; m++)
                    advance(&builds[i], m, &(outcome){0});
                CHECK_THAT(step_beside(s, builds, i, limit, round % 2), "round %d gives up", round);
                used += builds[i].used;
                left += builds[i].units.count;
            }
            CHECK_THAT(used <= limit, "round %d reached %" PRIu64 " of %" PRIu64, round, used,
                       limit);
        }
    }
}
