#include "plan/bitset.h"

static wf_bitset with_words(wf_scope *s, size_t count, bool has_rest)
{
    return (wf_bitset){wf_alloc(s, WF_MAX(count, 1) * sizeof(uint64_t)), count, has_rest};
}

wf_bitset wf_bitset_new(wf_scope *s, size_t size, bool has_rest)
{
    wf_bitset set = with_words(s, size / 64 + 1, has_rest);
    if (has_rest)
        set.words[size / 64] = UINT64_MAX << size % 64;
    return set;
}

wf_bitset wf_bitset_of(wf_scope *s, size_t number)
{
    wf_bitset set = wf_bitset_new(s, number, false);
    wf_bitset_add(set, number);
    return set;
}

wf_bitset wf_bitset_both(wf_scope *s, wf_bitset a, wf_bitset b)
{
    wf_bitset set = with_words(s, WF_MAX(a.count, b.count), a.has_rest && b.has_rest);
    for (size_t i = 0; i < set.count; i++)
        set.words[i] = wf_bitset_word(a, i) & wf_bitset_word(b, i);
    return set;
}

wf_bitset wf_bitset_either(wf_scope *s, wf_bitset a, wf_bitset b)
{
    wf_bitset set = with_words(s, WF_MAX(a.count, b.count), a.has_rest || b.has_rest);
    for (size_t i = 0; i < set.count; i++)
        set.words[i] = wf_bitset_word(a, i) | wf_bitset_word(b, i);
    return set;
}

wf_bitset wf_bitset_without(wf_scope *s, wf_bitset a, wf_bitset b)
{
    wf_bitset set = with_words(s, WF_MAX(a.count, b.count), a.has_rest && !b.has_rest);
    for (size_t i = 0; i < set.count; i++)
        set.words[i] = wf_bitset_word(a, i) & ~wf_bitset_word(b, i);
    return set;
}
