/* What the files of a wheel or an installed distribution show, apart from its binaries. */
#ifndef WF_HOST_CONTENTS_H
#define WF_HOST_CONTENTS_H

#include "host/dist.h"
#include "wheel/wheel.h"

typedef struct {
    const char *folder;
    wf_strings names; /* relative to it; none if they are unknown */
} wf_contents;

wf_contents wf_wheel_contents(wf_scope *s, const wf_wheel *wheel);
wf_contents wf_dist_contents(wf_scope *s, const wf_dist *dist);

/* Whether there is nothing but the .dist-info. */
bool wf_contents_are_empty(wf_scope *s, const wf_contents *contents);

/* Whether there are GPU sources, and Python code that would compile them. */
bool wf_contents_can_compile(wf_scope *s, const wf_contents *contents);

#endif
