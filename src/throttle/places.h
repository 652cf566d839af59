/*
 * Names for a compiler's files that do not depend on where they are, so that objects can be shared
 * between folders. Each outermost folder that the command names is a root, and "{2}/a.h" is a file
 * in the third. What is compiled depends on what the roots hold, and on their order.
 */
#ifndef WF_THROTTLE_PLACES_H
#define WF_THROTTLE_PLACES_H

#include "toolchain/invocation.h"

typedef struct {
    wf_strings roots;
    wf_strings command; /* the compiler, its arguments and its search variables, by name */
} wf_places;

wf_places wf_places_of(wf_scope *s, const char *compiler, const wf_invocation *call);

/* A path that is in no root is its own name. */
const char *wf_place_name(wf_scope *s, const wf_places *places, const char *path);
const char *wf_place_path(wf_scope *s, const wf_places *places, const char *name);

#endif
