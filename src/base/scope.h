/*
 * The ownership rule: memory, descriptors, locks, children and temporary folders belong to the
 * scope they were made in, and go when it closes. Nothing is freed by hand. A function returns its
 * results in the scope it is given and opens a child scope for what it only borrows.
 *
 * Allocation cannot fail. When memory runs out, everything under the root scope is released, and
 * control jumps to the public function that opened it.
 */
#ifndef WF_BASE_SCOPE_H
#define WF_BASE_SCOPE_H

#include "wheelfit.h"

#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct wf_scope wf_scope;

/* The latest failure; see base/report.h. It has room of its own, since it outlives every scope. */
typedef struct {
    char message[8192];
    char hints[4096];    /* each ends with a NUL, and an empty one ends them */
    char subject[256];   /* the package, if it is about one */
    const char *problem; /* a problem code's name, or NULL */
} wf_error;

/* What a tree of scopes shares: the ways back to the library's caller. */
typedef struct {
    jmp_buf exhausted;
    wf_error error;
    wheelfit_event_fn *on_event;
    void *user;
    atomic_bool cancelled; /* set by a signal handler, or by another thread */
} wf_caller;

/* Returns NULL when memory runs out; it is the only function here that does. */
wf_scope *wf_scope_root(wf_caller *caller);
wf_scope *wf_scope_open(wf_scope *parent);
void wf_scope_close(wf_scope *s);
wf_caller *wf_scope_caller(const wf_scope *s);

void wf_scope_close_variable(wf_scope **s);

/* Declares a child scope that closes with the enclosing block. */
#define WF_SCOPE(name, parent)                                                                     \
    wf_scope *name __attribute__((cleanup(wf_scope_close_variable))) = wf_scope_open(parent)

/* Runs release(resource) when the scope closes, latest first. It must not allocate in a scope. */
void wf_defer(wf_scope *s, void (*release)(void *), void *resource);

/* Zeroed memory. */
__attribute__((returns_nonnull)) void *wf_alloc(wf_scope *s, size_t size);
#define WF_NEW(s, type) ((type *)wf_alloc(s, sizeof(type)))
#define WF_CLONE(s, type, original) ((type *)memcpy(WF_NEW(s, type), original, sizeof(type)))

/* A new object with these initialisers. */
#define WF_MAKE(s, type, ...) ((type *)memcpy(WF_NEW(s, type), &(type){__VA_ARGS__}, sizeof(type)))

/* For allocations by other libraries: treats NULL as running out of memory. */
__attribute__((returns_nonnull)) void *wf_require(wf_scope *s, void *allocation);

#endif
