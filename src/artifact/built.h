/* What a build of a source is asked for, and taking in the wheel that comes of it. */
#ifndef WF_ARTIFACT_BUILT_H
#define WF_ARTIFACT_BUILT_H

#include "artifact/artifact.h"

/* What the installer's settings, or the record of a package that is made again, add to a build. */
wf_build_additions wf_additions_to(wf_scope *s, const wf_job *job, const wf_package *package);
/* Makes the request for a build, but for the toolchain and what depends on that. */
wf_build_request wf_build_request_for(wf_scope *s, const wf_artifact *artifact, const wf_job *job,
                                      const wf_choice *choice);

/* Puts the wheel in the cache, and makes it the artifact's `wheel_file`. */
int wf_admit_built(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                   const wf_criteria *criteria, const char *path);
/* Admits the wheel in that way, and then gates it. */
int wf_artifact_gate_built(wf_scope *s, wf_artifact *artifact, wf_job *job,
                           const wf_criteria *criteria, const char *path);

#endif
