#include "base/list.h"

#include "os/system.h"

/* It stands before the items, and says which of the lists that share them may add to them. */
typedef struct {
    _Alignas(max_align_t) const size_t *owner; /* the list's `capacity` */
    size_t count;
} header;

void *wf_list_reserve(wf_scope *s, void *items, size_t count, size_t *capacity, size_t item_size)
{
    header *own = items && count + 1 < *capacity ? (header *)items - 1 : NULL;
    if (!own || own->owner != capacity || own->count != count) {
        *capacity = 2 * count + 2;
        own = wf_alloc(s, sizeof *own + *capacity * item_size);
        if (items)
            memcpy(own + 1, items, count * item_size);
    }
    *own = (header){capacity, count + 1};
    return own + 1;
}

void wf_strings_add_all(wf_scope *s, wf_strings *list, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (texts[i])
            WF_PUSH(s, list, texts[i]);
}

wf_strings wf_strings_of(wf_scope *s, const char *const *texts, size_t count)
{
    wf_strings list = {0};
    wf_strings_add_all(s, &list, texts, count);
    return list;
}

int wf_index_of(const char *const *names, size_t count, const char *text)
{
    for (size_t i = 0; i < count && text; i++)
        if (names[i] && strcmp(names[i], text) == 0)
            return (int)i;
    return -1;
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

wf_strings wf_strings_distinct(wf_scope *s, wf_strings list)
{
    WF_SORT(list, wf_by_string);
    return WF_FILTER(s, text, list, text == list.items || strcmp(*text, text[-1]) != 0);
}

bool wf_strings_have(const wf_strings *list, const char *text)
{
    return WF_ANY(item, *list, *item && text && strcmp(*item, text) == 0);
}

bool wf_strings_match(const wf_strings *patterns, const char *text)
{
    return WF_ANY(pattern, *patterns, wf_wildcard_match(*pattern, text));
}

int wf_by_string(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
