/* Deciding of each input whether it is a package for wheelfit to plan, or a line for pip or uv. */
#ifndef WF_REQUEST_ASSIGN_H
#define WF_REQUEST_ASSIGN_H

#include "request/draft.h"
#include "request/inputs.h"

/* Makes roots and lines of them all. */
int wf_assign_inputs(wf_scope *s, wf_draft *draft, const wf_input_list *inputs);

#endif
