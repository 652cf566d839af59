/* The steps that only a source takes, from fetching it to sharing its wheel. */
#ifndef WF_ARTIFACT_SOURCE_H
#define WF_ARTIFACT_SOURCE_H

#include "artifact/artifact.h"
#include "builder/project.h"
#include "builder/source.h"
#include "job/job.h"
#include "plan/facts.h"
#include "plan/plan.h"

typedef struct {
    wf_source source;
    wf_project project;
    wf_strings kernels;    /* that its units are named for */
    bool lacks_build_file; /* which is a failure */
    int status;
    const wf_error *error;
} wf_unpacked_source;

/* Each file is fetched once, also if that fails. The result lasts as long as the job. */
int wf_unpack_source(wf_unpacked_source **unpacked, const wf_job *job, const wf_candidate *file);

/* The answer to WF_ASK_REPOSITORY. */
int wf_find_repository(wf_scope *s, wf_repository *repository, wf_net *net, const wf_store *store,
                       const wf_question *question);

/* What the installer's settings, or the record of a package that is made again, add to a build. */
wf_build_additions wf_additions_to(wf_scope *s, const wf_job *job, const wf_package *package);
/* Makes the request for a build, but for the toolchain and what depends on that. */
wf_build_request wf_build_request_for(wf_scope *s, const wf_artifact *artifact, const wf_job *job,
                                      const wf_choice *choice);

/* Puts the wheel in the cache, and makes it the artifact's `wheel_file`. */
int wf_admit_built(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                   const wf_criteria *criteria, const char *path);
/* Admits the wheel in that way, and then gates it. */
int wf_artifact_gate_built(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                           const wf_criteria *criteria, const char *path);

/* In seconds, by its recipe, or for a repeated build by the last time; 0 if neither can tell. */
uint64_t wf_compile_estimate(wf_scope *s, const wf_job *job, const wf_choice *choice);

/* Records how long the question's choice took to compile, for later estimates. */
void wf_remember_duration(wf_scope *s, const wf_job *job, const wf_question *question);

/* The answer to WF_ASK_SHARED. */
int wf_find_shared_wheel(wf_scope *s, wf_shared_wheel *wheel, const wf_job *job,
                         const wf_question *question);
/* Gives a compiled wheel to the shared cache, if that is to be written. */
void wf_share_wheel(wf_scope *s, const wf_artifact *artifact, const wf_job *job,
                    const wf_choice *choice);

#endif
