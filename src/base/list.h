/* Growable arrays in a scope. A zeroed list is empty. A push to a copy spares the original. */
#ifndef WF_BASE_LIST_H
#define WF_BASE_LIST_H

#include "base/scope.h"

#include <stdlib.h>

#define WF_COUNT(array) (sizeof(array) / sizeof *(array))
#define WF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WF_MAX(a, b) ((a) > (b) ? (a) : (b))

/* The sign of a - b, for comparison functions. */
#define WF_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define WF_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* A zeroed item always follows the last one, so a list of strings can serve as an argv. */
#define WF_PUSH(s, list, ...)                                                                      \
    do {                                                                                           \
        __typeof__(*(list)->items) pushed_ = (__VA_ARGS__);                                        \
        (list)->items =                                                                            \
            wf_list_reserve(s, (list)->items, (list)->count, &(list)->capacity, sizeof pushed_);   \
        (list)->items[(list)->count++] = pushed_;                                                  \
    } while (0)

/* `item` points at each element in turn. `list` is evaluated once; the body must not push to it. */
#define WF_EACH(item, list)                                                                        \
    for (__typeof__(list) item##_list = (list), *item##_once = &item##_list; item##_once;          \
         item##_once = NULL)                                                                       \
        for (__typeof__(*item##_list.items) *item = item##_list.items;                             \
             item && item != item##_list.items + item##_list.count; item++)

#define WF_EXTEND(s, list, others)                                                                 \
    do {                                                                                           \
        WF_EACH (other_, others)                                                                   \
            WF_PUSH(s, list, *other_);                                                             \
    } while (0)

/* A pointer to a list of that type, whose one element is the variable itself. */
#define WF_ONLY(type, variable) (&(type){.items = &(variable), .count = 1})

/* Points at the first element that meets the condition; NULL if none does. */
#define WF_FIRST(item, list, condition)                                                            \
    __extension__({                                                                                \
        __typeof__(*(list).items) *item = (list).count ? (list).items : NULL;                      \
        while (item && !(condition))                                                               \
            item = item + 1 < (list).items + (list).count ? item + 1 : NULL;                       \
        item;                                                                                      \
    })
#define WF_ANY(item, list, condition) (WF_FIRST(item, list, condition) != NULL)
#define WF_ALL(item, list, condition) (WF_FIRST(item, list, !(condition)) == NULL)

/* Drops the other elements, and keeps the order. */
#define WF_KEEP_IF(item, list, condition)                                                          \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        WF_EACH (item, list)                                                                       \
            if (condition)                                                                         \
                (list).items[kept_++] = *item;                                                     \
        (list).count = kept_;                                                                      \
    } while (0)

/* A new list of those elements, which leaves the original as it is. */
#define WF_FILTER(s, item, list, condition)                                                        \
    __extension__({                                                                                \
        __typeof__(((void)0, list)) chosen_ = {0};                                                 \
        WF_EACH (item, list)                                                                       \
            if (condition)                                                                         \
                WF_PUSH(s, &chosen_, *item);                                                       \
        chosen_;                                                                                   \
    })

#define WF_SORT(list, compare)                                                                     \
    ((list).count ? qsort((list).items, (list).count, sizeof *(list).items, compare) : (void)0)

/* Binary search in a sorted list. */
#define WF_FIND(list, key, compare)                                                                \
    ((list).count ? bsearch(key, (list).items, (list).count, sizeof *(list).items, compare) : NULL)

__attribute__((returns_nonnull)) void *wf_list_reserve(wf_scope *s, void *items, size_t count,
                                                       size_t *capacity, size_t item_size);

typedef WF_LIST(const char *) wf_strings;

/* A new list, with one text for each element. */
#define WF_TEXTS(s, item, list, text)                                                              \
    __extension__({                                                                                \
        wf_strings texts_ = {0};                                                                   \
        WF_EACH (item, list)                                                                       \
            WF_PUSH(s, &texts_, text);                                                             \
        texts_;                                                                                    \
    })

/* Those texts as one, with the separator between them. */
#define WF_JOIN(s, item, list, text, separator)                                                    \
    __extension__({                                                                                \
        wf_strings parts_ = WF_TEXTS(s, item, list, text);                                         \
        wf_join(s, &parts_, separator);                                                            \
    })

/* These two add texts to a list, and make a new list of them. A NULL among them is left out. */
#define WF_ADD(s, list, ...) wf_strings_add_all(s, list, WF_ARRAY(__VA_ARGS__))
#define WF_STRINGS(s, ...) wf_strings_of(s, WF_ARRAY(__VA_ARGS__))
#define WF_ARRAY(...)                                                                              \
    (const char *const[]){__VA_ARGS__}, WF_COUNT(((const char *const[]){__VA_ARGS__}))

void wf_strings_add_all(wf_scope *s, wf_strings *list, const char *const *texts, size_t count);
wf_strings wf_strings_of(wf_scope *s, const char *const *texts, size_t count);

/* The place of the text in an array of names, or -1. */
#define WF_INDEX_OF(names, text) wf_index_of(names, WF_COUNT(names), text)
#define WF_IS_AMONG(text, ...) (wf_index_of(WF_ARRAY(__VA_ARGS__), text) >= 0)
int wf_index_of(const char *const *names, size_t count, const char *text);

/* `more` ends with NULL, or is NULL. */
void wf_strings_extend(wf_scope *s, wf_strings *list, const char *const *more);
void wf_strings_add_once(wf_scope *s, wf_strings *list, const char *text);
/* Sorted, and without repeats. Reorders `list`. */
wf_strings wf_strings_distinct(wf_scope *s, wf_strings list);
bool wf_strings_have(const wf_strings *list, const char *text);

/* Whether any of the shell patterns matches the whole text. */
bool wf_strings_match(const wf_strings *patterns, const char *text);

/* For WF_SORT and WF_FIND, on strings and on structs whose first member is a string. */
int wf_by_string(const void *a, const void *b);

#endif
