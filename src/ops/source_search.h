/* What to compile: a named or listed source, else the release's tag in its repository. */
#ifndef WF_OPS_SOURCE_SEARCH_H
#define WF_OPS_SOURCE_SEARCH_H

#include "ops/choice.h"

typedef struct {
    wf_candidate *source;      /* or NULL */
    const wf_version *release; /* the one at which the search ended, if any */
    const char *cause;         /* why its repository will not do, unless a rejection says that */
} wf_source_search;

/* Rejects the sources that cannot be built here. Finding none is no failure. */
int wf_search_source(wf_scope *s, wf_source_search *search, wf_choice *choice, const wf_job *job,
                     const wf_candidates *candidates);

/*
 * Keeps later searches from taking the sdists that the chosen repository stood in for. It must have
 * built, since until then a header that they lack may be one that this machine lacks.
 */
void wf_remember_incomplete(wf_scope *s, const wf_choice *choice, const wf_job *job);

#endif
