/* Reading a listed file with no host in mind, for those who publish an index. */
#ifndef WF_API_SURVEY_H
#define WF_API_SURVEY_H

#include "execute/job.h"

typedef struct {
    const char *sha256;
    uint64_t size;
    wf_needs needs;            /* all that is known; empty for an sdist */
    wf_strings contradictions; /* between its binaries and its name or listing */
} wf_survey;

/* A listing can be far larger than a disk, so the file stays out of the cache. */
int wf_survey_file(wf_scope *s, wf_survey *survey, wf_job *job, const wf_candidate *listed);

#endif
