#include "throttle/forecast.h"

#include "base/units.h"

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

uint64_t wf_forecast_claim(const wf_forecast *forecast, const wf_curve *curve)
{
    const wf_unit_kind *kind = curve->is_gpu_code ? &forecast->gpu : &forecast->host;
    uint64_t expected = expected_peak(kind, curve);
    if (curve->shape.settled)
        expected = WF_MIN(expected, expected_tail(kind, curve));
    return WF_MAX(padded(WF_MAX(expected, curve->memory)), curve->floor);
}
