/* Searches a source for signs that it needs a repair. Only a compile can tell for sure. */
#ifndef WF_REPAIR_SCAN_H
#define WF_REPAIR_SCAN_H

#include "repair/rules.h"

typedef struct {
    wf_rule rule;
    const char *place; /* the first use, as "csrc/a.cu:12"; or NULL */
} wf_old_use;

typedef WF_LIST(wf_old_use) wf_old_uses;

/* Tests, examples and bundled libraries are left out. */
wf_old_uses wf_scan_source(wf_scope *s, const char *project, const wf_host *host);

#endif
