#include "base/list.h"

#include <fnmatch.h>
#include <string.h>

void *wf_list_reserve(wf_scope *s, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (items && count + 1 < *capacity)
        return items;
    *capacity = 2 * count + 2;
    void *larger = wf_alloc(s, *capacity * item_size);
    return items ? memcpy(larger, items, count * item_size) : larger;
}

void wf_strings_extend(wf_scope *s, wf_strings *list, const char *const *more)
{
    for (; more && *more; more++)
        WF_PUSH(s, list, *more);
}

void wf_strings_add_once(wf_scope *s, wf_strings *list, const char *text)
{
    if (!wf_strings_have(list, text))
        WF_PUSH(s, list, text);
}

bool wf_strings_have(const wf_strings *list, const char *text)
{
    WF_EACH (item, *list)
        if (*item && text && strcmp(*item, text) == 0)
            return true;
    return false;
}

bool wf_strings_match(const wf_strings *patterns, const char *text)
{
    WF_EACH (pattern, *patterns)
        if (fnmatch(*pattern, text, 0) == 0)
            return true;
    return false;
}

int wf_by_string(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
