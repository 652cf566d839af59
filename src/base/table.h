/* A hash table in a scope, for doing once what a long listing would repeat. Zeroed, it is empty. */
#ifndef WF_BASE_TABLE_H
#define WF_BASE_TABLE_H

#include "base/text.h"

typedef struct {
    struct wf_table_slot *slots;
    size_t count, capacity;
} wf_table;

/* A key made of an object's own bytes. Its padding can only make equal objects miss each other. */
#define WF_BYTES_OF(object) ((wf_bytes){(const char *)&(object), sizeof(__typeof__(object))})

/*
 * The value of `size` bytes for this key. If the key is new, `is_new` is set and the value is zero,
 * for the caller to fill in.
 */
void *wf_table_at(wf_scope *s, bool *is_new, wf_table *table, wf_bytes key, size_t size);

/* Points at the key's value. The expression gives that, and is evaluated only for a new key. */
#define WF_MEMO(s, table, key, ...)                                                                \
    __extension__({                                                                                \
        bool is_new_;                                                                              \
        __typeof__((void)0, __VA_ARGS__) *value_ =                                                 \
            wf_table_at(s, &is_new_, table, key, sizeof(__typeof__(*value_)));                     \
        if (is_new_)                                                                               \
            *value_ = (__VA_ARGS__);                                                               \
        value_;                                                                                    \
    })
/* NULL if the key is not there. */
const void *wf_table_find(const wf_table *table, wf_bytes key);

/* A table as a set of texts. The first returns whether the text is new. */
bool wf_table_add(wf_scope *s, wf_table *table, const char *text);
#define wf_table_has(table, text) (wf_table_find(table, wf_bytes_of(text)) != NULL)

#endif
