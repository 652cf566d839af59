/* A release's source from the repository that its metadata names, when no sdist builds. */
#ifndef WF_EXECUTE_REPOSITORY_H
#define WF_EXECUTE_REPOSITORY_H

#include "ops/choice.h"

#define WF_HINT_NAME_REPOSITORY                                                                    \
    "pass its repository's URL, as in `wheelfit install git+URL@TAG`, or a folder with its source"

/*
 * Adds a hint that says where the source is from. If there is none to be had, it fails with
 * WHEELFIT_MISFIT and the cause. The metadata is read from one of the choice's listed files.
 */
int wf_repository_find(wf_scope *s, wf_candidate **source, wf_choice *choice, const wf_job *job,
                       const wf_version *version);

#endif
