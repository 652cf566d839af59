#include "base/scope.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* With one block for each allocation, AddressSanitizer can see overflows. */
#if defined(__SANITIZE_ADDRESS__) || defined(WF_EXACT_ALLOCATIONS)
enum { BLOCK_SIZE = 0, FIRST_SIZE = 0 };
#else
enum { BLOCK_SIZE = 16384, FIRST_SIZE = 896 };
#endif

struct block {
    struct block *next;
    alignas(max_align_t) char bytes[];
};

struct deferred {
    struct deferred *next;
    void (*release)(void *);
    void *resource;
};

struct wf_scope {
    wf_caller *caller;
    wf_scope *parent, *children, *sibling;
    struct deferred *deferred;
    struct block *blocks;
    char *spare;
    size_t spare_size;
    alignas(max_align_t) char first_bytes[]; /* most scopes need no more */
};

wf_scope *wf_scope_root(wf_caller *caller)
{
    wf_scope *s = malloc(sizeof *s + FIRST_SIZE);
    if (s)
        *s = (wf_scope){.caller = caller, .spare = s->first_bytes, .spare_size = FIRST_SIZE};
    return s;
}

wf_scope *wf_scope_open(wf_scope *parent)
{
    wf_scope *s = wf_require(parent, wf_scope_root(parent->caller));
    s->parent = parent;
    s->sibling = parent->children;
    parent->children = s;
    return s;
}

static void release_tree(wf_scope *s);

/* Releases everything of the scope but its own memory. */
static void release_resources(wf_scope *s)
{
    for (wf_scope *child; (child = s->children);) {
        s->children = child->sibling;
        release_tree(child);
    }
    for (struct deferred *entry; (entry = s->deferred);) {
        s->deferred = entry->next;
        entry->release(entry->resource);
        free(entry);
    }
}

static void release_tree(wf_scope *s)
{
    release_resources(s);
    for (struct block *block = s->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(s);
}

void wf_scope_close(wf_scope *s)
{
    if (!s)
        return;
    if (s->parent) {
        wf_scope **link = &s->parent->children;
        while (*link != s)
            link = &(*link)->sibling;
        *link = s->sibling;
    }
    release_tree(s);
}

void wf_scope_close_variable(wf_scope **s)
{
    wf_scope_close(*s);
}

wf_caller *wf_scope_caller(const wf_scope *s)
{
    return s->caller;
}

void *wf_require(wf_scope *s, void *allocation)
{
    if (allocation)
        return allocation;
    /* A running thread may use its starter's stack, so it must be stopped before the jump. */
    while (s->parent)
        s = s->parent;
    release_resources(s);
    longjmp(s->caller->exhausted, 1);
}

void wf_defer(wf_scope *s, void (*release)(void *), void *resource)
{
    struct deferred *entry = malloc(sizeof *entry);
    if (!entry)
        release(resource);
    entry = wf_require(s, entry);
    *entry = (struct deferred){s->deferred, release, resource};
    s->deferred = entry;
}

static char *add_block(wf_scope *s, size_t size)
{
    struct block *block = wf_require(s, size < SIZE_MAX / 2 ? malloc(sizeof *block + size) : NULL);
    block->next = s->blocks;
    s->blocks = block;
    return block->bytes;
}

void *wf_alloc(wf_scope *s, size_t size)
{
    if (size > BLOCK_SIZE / 4 || size == 0)
        return memset(add_block(s, size), 0, size);
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size > s->spare_size) {
        s->spare = add_block(s, BLOCK_SIZE);
        s->spare_size = BLOCK_SIZE;
    }
    char *memory = s->spare;
    s->spare += size;
    s->spare_size -= size;
    return memset(memory, 0, size);
}
