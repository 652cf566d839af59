#include "toolchain/standard.h"

#include "base/file.h"
#include "base/path.h"

static unsigned standard_of_headers(wf_scope *s, const char *folder)
{
    /* Its #error is guarded by a date such as 202002L. */
    const char *header = wf_file_peek(s, wf_path_join(s, folder, "ATen/ATen.h"));
    const char *digits = wf_after(header, "__cplusplus < ");
    uint64_t date;
    return digits && wf_skip_number(&digits, &date) ? (unsigned)(date / 100 % 100) : 0;
}

unsigned wf_standard_of_torch(wf_scope *s, const wf_torch *torch)
{
    return torch->folder ? standard_of_headers(s, wf_path_join(s, torch->folder, "include")) : 0;
}

static unsigned needed_by(wf_scope *s, const wf_invocation *call)
{
    wf_strings folders = wf_invocation_search_path(s, call);
    WF_EACH (folder, folders) {
        unsigned standard = standard_of_headers(s, *folder);
        if (standard)
            return standard;
    }
    return 0;
}

/* From the two characters after "++". The letters are what compilers called the drafts. */
static unsigned year_of(const char *name)
{
    static const struct {
        const char *name;
        unsigned year;
    } others[] = {{"98", 3},  {"0x", 11}, {"1y", 14}, {"1z", 17},
                  {"2a", 20}, {"2b", 23}, {"2c", 26}};
    for (size_t i = 0; i < WF_COUNT(others); i++)
        if (wf_starts_with(name, others[i].name))
            return others[i].year;
    return (unsigned)strtoul(name, NULL, 10);
}

/* Where the year is in "-std=c++17", "-Xcompiler=-O2,-std=gnu++17" or the "c++17" after "--std". */
static const char *find_year(const char *argument, const char *previous)
{
    bool is_value = wf_equal(previous, "-std") || wf_equal(previous, "--std");
    const char *at = is_value ? argument : wf_after(argument, "-std=");
    if (!at || wf_starts_with(argument, "-D") || (!wf_skip(&at, "c++") && !wf_skip(&at, "gnu++")))
        return NULL;
    return strlen(at) >= 2 ? at : NULL;
}

unsigned wf_standard_raise(wf_scope *s, wf_invocation *call)
{
    unsigned needed = wf_ends_with(call->source, ".c") ? 0 : needed_by(s, call), raised = 0;
    const char *previous = NULL;
    bool is_stated = false;
    WF_EACH (argument, call->arguments) {
        const char *year = find_year(*argument, previous);
        is_stated |= year != NULL;
        if (year && year_of(year) < needed) {
            *argument =
                wf_format(s, "%.*s%u%s", (int)(year - *argument), *argument, needed, year + 2);
            raised = needed;
        }
        previous = *argument;
    }
    if (is_stated || !needed)
        return raised;
    /* The host compilers' default has GNU's extensions, for which nvcc has no name. */
    WF_PUSH(s, &call->arguments,
            wf_format(s, "-std=%s++%u", call->dialect == WF_NVCC ? "c" : "gnu", needed));
    return needed;
}
