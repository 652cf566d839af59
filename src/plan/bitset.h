/* Sets of small numbers. A set may also hold every number past those that it spells out. */
#ifndef WF_PLAN_BITSET_H
#define WF_PLAN_BITSET_H

#include "base/list.h"

/* A zeroed set is empty. */
typedef struct {
    uint64_t *words;
    size_t count;
    bool has_rest;
} wf_bitset;

#define WF_EVERYTHING ((wf_bitset){.has_rest = true})

/* Makes a set with none of the numbers below `size`, and with all others if `has_rest`. */
wf_bitset wf_bitset_new(wf_scope *s, size_t size, bool has_rest);
wf_bitset wf_bitset_of(wf_scope *s, size_t number);
wf_bitset wf_bitset_both(wf_scope *s, wf_bitset a, wf_bitset b);
wf_bitset wf_bitset_either(wf_scope *s, wf_bitset a, wf_bitset b);
wf_bitset wf_bitset_without(wf_scope *s, wf_bitset a, wf_bitset b);

/* The number must be below the size that the set was made with. */
static inline void wf_bitset_add(wf_bitset set, size_t number)
{
    set.words[number / 64] |= UINT64_C(1) << number % 64;
}

static inline uint64_t wf_bitset_word(wf_bitset set, size_t index)
{
    return index < set.count ? set.words[index] : -(uint64_t)set.has_rest;
}

static inline bool wf_bitset_has(wf_bitset set, size_t number)
{
    return wf_bitset_word(set, number / 64) >> number % 64 & 1;
}

/* These two read one word past the end, which stands for the rest. */

static inline bool wf_bitset_meets(wf_bitset a, wf_bitset b)
{
    for (size_t i = 0; i <= WF_MAX(a.count, b.count); i++)
        if (wf_bitset_word(a, i) & wf_bitset_word(b, i))
            return true;
    return false;
}

static inline bool wf_bitset_is_within(wf_bitset part, wf_bitset whole)
{
    for (size_t i = 0; i <= WF_MAX(part.count, whole.count); i++)
        if (wf_bitset_word(part, i) & ~wf_bitset_word(whole, i))
            return false;
    return true;
}

#endif
