/* How much memory a compiler may still take, judged from the ones before it. */
#ifndef WF_THROTTLE_FORECAST_H
#define WF_THROTTLE_FORECAST_H

#include "base/list.h"

/* A unit has settled once it has fallen well below its peak. Its tail is the most it took after. */
typedef struct {
    uint64_t peak, tail;
    bool settled;
} wf_shape;

typedef struct {
    bool is_gpu_code;
    wf_shape past;  /* of this very unit in an earlier build; zero if unknown */
    uint64_t floor; /* a claim that never lapses, for a unit that was killed */
    wf_shape shape;
    uint64_t memory, settled_from;
} wf_curve;

/* The latest finished units of one kind. Older ones are forgotten, so an outlier costs little. */
typedef struct {
    uint64_t guess; /* at a unit's peak; it fades as units finish */
    uint64_t largest_running;
    size_t finished;
    struct {
        uint64_t peak;
        double tail_ratio;
    } recent[16];
} wf_unit_kind;

typedef struct {
    wf_unit_kind host, gpu;
} wf_forecast;

/* `hint` is the recipe's figure for a GPU unit's peak, or 0. */
wf_forecast wf_forecast_start(uint64_t limit, uint64_t hint);

void wf_forecast_observe(wf_forecast *forecast, wf_curve *curve, uint64_t memory);
void wf_forecast_learn(wf_forecast *forecast, const wf_curve *finished);

/* The memory to keep for the unit, including what it has. */
uint64_t wf_forecast_claim(const wf_forecast *forecast, const wf_curve *curve);

#endif
