#include "base/units.h"

#include "base/text.h"

#include <inttypes.h>

bool wf_size_parse(uint64_t *size, const char *text)
{
    static const char units[] = "kKmMgGtT";
    uint64_t whole;
    if (!wf_skip_number(&text, &whole))
        return false;
    double value = (double)whole, place = 1;
    if (wf_skip(&text, "."))
        for (; wf_is_digit(*text); text++)
            value += (*text - '0') * (place /= 10);
    wf_skip(&text, " ");
    if (wf_is_one_of(*text, units)) {
        value *= (double)(WF_KIB << 10 * ((strchr(units, *text++) - units) / 2));
        wf_skip(&text, "i");
    }
    if ((*text && !wf_equal_any_case(text, "b")) || value < 1 || value > 0x1p62)
        return false;
    *size = (uint64_t)value;
    return true;
}

const char *wf_size_text(wf_scope *s, uint64_t size)
{
    if (size >= WF_GIB) {
        uint64_t tenths = (size / WF_MIB * 10 + 512) / 1024;
        return wf_format(s, "%" PRIu64 ".%" PRIu64 " GiB", tenths / 10, tenths % 10);
    }
    if (size >= WF_MIB)
        return wf_format(s, "%" PRIu64 " MiB", (size + WF_MIB / 2) / WF_MIB);
    return wf_format(s, "%" PRIu64 " KiB", (size + WF_KIB - 1) / WF_KIB);
}

const char *wf_duration_text(wf_scope *s, double seconds)
{
    long whole = (long)(seconds + 0.5);
    if (whole >= 3600)
        return wf_format(s, "%ldh%02ldm", whole / 3600, whole / 60 % 60);
    if (whole >= 60)
        return wf_format(s, "%ldm%02lds", whole / 60, whole % 60);
    return wf_format(s, "%lds", whole);
}

const char *wf_rough_duration_text(wf_scope *s, uint64_t seconds)
{
    uint64_t minutes = WF_MAX((seconds + 30) / 60, (uint64_t)1);
    if (minutes >= 120)
        return wf_counted(s, (minutes + 30) / 60, "hour", "hours");
    return wf_counted(s, minutes > 30 ? (minutes + 2) / 5 * 5 : minutes, "minute", "minutes");
}

int wf_sleep(wf_scope *s, double seconds)
{
    double end = wf_now() + seconds, left;
    while ((left = end - wf_now()) > 0) {
        WF_TRY(wf_check_cancel(s));
        wf_os_sleep((int)(WF_MIN(left, 0.1) * 1000) + 1);
    }
    return WHEELFIT_OK;
}
