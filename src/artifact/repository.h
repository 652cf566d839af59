/* A release's source from the repository that its metadata names, when no sdist builds. */
#ifndef WF_ARTIFACT_REPOSITORY_H
#define WF_ARTIFACT_REPOSITORY_H

#include "plan/facts.h"

/* The answer to WF_ASK_REPOSITORY. */
int wf_find_repository(wf_scope *s, wf_repository *repository, wf_net *net, const wf_store *store,
                       const wf_question *question);

#endif
