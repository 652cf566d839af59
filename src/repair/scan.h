/* Searches a source for signs that it needs a repair. Only a compile can tell for sure. */
#ifndef WF_REPAIR_SCAN_H
#define WF_REPAIR_SCAN_H

#include "repair/rules.h"

typedef struct {
    wf_rule rule;
    const char *place; /* the first use, as "csrc/a.cu:12"; or NULL */
} wf_sighting;

typedef WF_LIST(wf_sighting) wf_sightings;

/* Tests, examples and bundled libraries are left out. */
wf_sightings wf_scan_source(wf_scope *s, const char *project, const wf_host *host);

#endif
