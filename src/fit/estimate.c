/* How long a compile takes from a cold cache, by its recipe's times. */
#include "base/path.h"
#include "fit/recipe.h"

/* This is the time to import torch in the hooks, and to link, pack, gate and import the result. */
static const double SECONDS_AROUND_UNITS = 25;
/* The part of a unit that stays on one thread: all but ptxas, or less if it is split whole. */
static const double SERIAL_PART = 0.8, SERIAL_PART_OF_WHOLE = 0.45;

static double kept_of_group(const wf_variant *variant, const wf_strings *without, const char *group)
{
    double all = 0, kept = 0;
    WF_EACH (feature, variant->features) {
        all += wf_equal(feature->group, group);
        kept += wf_equal(feature->group, group) && !wf_strings_have(without, feature->name);
    }
    return kept / all;
}

/* Returns the part of the GPU units that is kept. A group's features count as equal in size. */
static double kept_part(const wf_variant *variant, const wf_strings *without)
{
    double part = 1;
    WF_EACH (feature, variant->features)
        if (feature->group &&
            feature == WF_FIRST(first, variant->features, wf_equal(first->group, feature->group)))
            part *= kept_of_group(variant, without, feature->group);
    return part;
}

static double time_left_in(const wf_variant *variant, const wf_strings *without)
{
    double part = 1;
    WF_EACH (feature, variant->features)
        if (wf_strings_have(without, feature->name))
            part *= 1 - (double)WF_MIN(feature->percent_saved, (uint64_t)100) / 100;
    return part;
}

uint64_t wf_estimate(const wf_variant *variant, const wf_strings *without, size_t gpus,
                     uint64_t cpus, uint64_t memory)
{
    double cores = (double)cpus;
    if (!cpus || !memory)
        return 0;
    double serial = variant->splits_whole ? SERIAL_PART_OF_WHOLE : SERIAL_PART;
    double total = 0, longest = 0;
    WF_EACH (units, variant->unit_times) {
        double count = (double)units->count, seconds = (double)units->seconds, shortened = 1;
        if (wf_is_gpu_source(units->pattern)) {
            count *= kept_part(variant, without);
            seconds *= time_left_in(variant, without) * (double)WF_MAX(gpus, (size_t)1);
            shortened = serial + (1 - serial) / cores;
        }
        total += count * seconds;
        longest = WF_MAX(longest, count > 0 ? seconds * shortened : 0);
    }
    /* Units peak at different times, so nearly twice as many run as fit at their peaks. */
    double at_once = cores;
    if (variant->unit_memory)
        at_once = WF_MAX(WF_MIN(cores, 2 * (double)memory / (double)variant->unit_memory - 1), 1.0);
    return total > 0 ? (uint64_t)(SECONDS_AROUND_UNITS + WF_MAX(longest, total / at_once)) : 0;
}
