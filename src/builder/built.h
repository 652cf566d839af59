/*
 * The cache of compiled wheels. What a build reads is known only afterwards, so one key has an
 * entry for each set of reads, and a lookup takes those whose reads still hold.
 */
#ifndef WF_BUILDER_BUILT_H
#define WF_BUILDER_BUILT_H

#include "builder/reads.h"

typedef struct {
    const char *wheel;
    const wf_reads *reads;
    const char *stamp; /* of the folder that it was built from; or NULL */
} wf_built;

typedef WF_LIST(wf_built) wf_builts;

/* Returns the undamaged entries whose reads still hold, and marks them as used. */
wf_builts wf_built_find(wf_scope *s, const char *key, const char *stamp,
                        const wf_build_context *context);

/* The caller keeps its own copy, since another process may replace the entry at any time. */
int wf_built_keep(wf_scope *s, const wf_built *built, const char *key, const wf_store *store);

#endif
