/* The files of a wheel or an installed distribution. Libraries are named but not yet read. */
#ifndef WF_HOST_CONTENTS_H
#define WF_HOST_CONTENTS_H

#include "binary/library.h"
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

/* `site` is where the wheel would be installed. */
wf_libraries wf_wheel_libraries(wf_scope *s, const wf_wheel *wheel, const char *site);

/* From its RECORD; for an editable or egg install, from its folders. */
wf_libraries wf_dist_libraries(wf_scope *s, const wf_dist *dist);

wf_libraries wf_editable_libraries(wf_scope *s, const wf_dist *dist, const char *project);

/* The project's folder if the distribution is an editable install; or NULL. */
const char *wf_dist_editable_folder(wf_scope *s, const wf_dist *dist);

#endif
