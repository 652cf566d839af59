/* From what the user typed, or a lock holds, to a request. */
#ifndef WF_REQUEST_REQUEST_H
#define WF_REQUEST_REQUEST_H

#include "plan/facts.h"
#include "request/draft.h"

/* How far a command goes. */
typedef struct {
    wf_others_policy others;
    wf_topics left_open;
    bool commits; /* so it must have the environment to itself */
    bool replaces_torch;
} wf_goal;

/* Opens a job, and drafts the request of the call's arguments, requirements files and lock. */
int wf_open_request(wf_scope *s, wf_draft *draft, const wf_call *call, wf_probe_settings how,
                    wf_goal goal);

/* For a command that makes its own requests. They get the installer's constraints. */
int wf_open_constrained_job(wf_scope *s, wf_job **job, const wf_call *call, wf_probe_settings how);

#endif
