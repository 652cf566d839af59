/* A source that has been fetched and read, and not run. */
#ifndef WF_ARTIFACT_UNPACK_H
#define WF_ARTIFACT_UNPACK_H

#include "builder/project.h"
#include "builder/source.h"
#include "job/job.h"

typedef struct {
    wf_source source;
    wf_project project;
    bool lacks_build_file; /* which is a failure */
    int status;
    const wf_error *error;
} wf_unpacked_source;

/* Each file is fetched once, also if that fails. The result lasts as long as the job. */
int wf_unpack_source(wf_unpacked_source **unpacked, const wf_job *job, const wf_candidate *file);

#endif
