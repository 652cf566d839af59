/*
 * Following [tool.uv.sources] through a request's projects and the projects that those depend on.
 * It comes before any listing, so that no index hears of a name that a project places elsewhere.
 */
#ifndef WF_REQUEST_PROJECT_SOURCES_H
#define WF_REQUEST_PROJECT_SOURCES_H

#include "installer/project_sources.h"
#include "request/draft.h"

/* Both add to the request where a project's dependencies come from, and theirs in turn. */
int wf_follow_project(wf_scope *s, wf_draft *draft, const wf_project_use *use);
int wf_follow_source(wf_scope *s, wf_draft *draft, const wf_candidate *file,
                     const wf_strings *extras);

#endif
