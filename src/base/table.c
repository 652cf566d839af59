#include "base/table.h"

struct wf_table_slot {
    uint64_t hash;
    wf_bytes key;
    void *value;
};

static uint64_t hash_of(wf_bytes key)
{
    uint64_t hash = key.size, word;
    for (size_t at = 0; at < key.size; at += sizeof word) {
        word = 0;
        if (key.size - at >= sizeof word)
            memcpy(&word, key.data + at, sizeof word);
        else
            memcpy(&word, key.data + at, key.size - at);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 29;
    }
    return hash;
}

static struct wf_table_slot *probe(const wf_table *table, uint64_t hash, wf_bytes key)
{
    for (size_t i = hash;; i++) {
        struct wf_table_slot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->value || (slot->hash == hash && slot->key.size == key.size &&
                             memcmp(slot->key.data, key.data, key.size) == 0))
            return slot;
    }
}

static void grow(wf_scope *s, wf_table *table)
{
    wf_table old = *table;
    table->capacity = WF_MAX(4 * old.capacity, 16);
    table->slots = wf_alloc(s, table->capacity * sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *probe(table, old.slots[i].hash, old.slots[i].key) = old.slots[i];
}

void *wf_table_at(wf_scope *s, bool *is_new, wf_table *table, wf_bytes key, size_t size)
{
    if (2 * table->count >= table->capacity)
        grow(s, table);
    uint64_t hash = hash_of(key);
    struct wf_table_slot *slot = probe(table, hash, key);
    if ((*is_new = !slot->value)) {
        *slot = (struct wf_table_slot){
            hash, {wf_copy_bytes(s, key.data, key.size), key.size}, wf_alloc(s, size)};
        table->count++;
    }
    return slot->value;
}

const void *wf_table_find(const wf_table *table, wf_bytes key)
{
    return table->count ? probe(table, hash_of(key), key)->value : NULL;
}

bool wf_table_add(wf_scope *s, wf_table *table, const char *text)
{
    bool is_new;
    wf_table_at(s, &is_new, table, wf_bytes_of(text), 1);
    return is_new;
}
