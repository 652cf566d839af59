/*
 * Compiled wheels to and from the shared cache. Its objects are the shims' business. "reads-KEY"
 * lists what the latest builds of a key have read, and each of those names its "wheel-" entry.
 */
#ifndef WF_ARTIFACT_SHARED_H
#define WF_ARTIFACT_SHARED_H

#include "artifact/artifact.h"

/* The answer to WF_ASK_SHARED. */
int wf_find_shared_wheel(wf_scope *s, wf_shared_wheel *wheel, wf_job *job,
                         const wf_question *question);
/* Gives a compiled wheel to the shared cache, if that is to be written. */
void wf_share_wheel(wf_scope *s, const wf_artifact *artifact, const wf_job *job,
                    const wf_choice *choice);

#endif
