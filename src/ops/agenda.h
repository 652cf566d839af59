/* The start of every operation that takes requirements: its job, and who is to install what. */
#ifndef WF_OPS_AGENDA_H
#define WF_OPS_AGENDA_H

#include "ops/choice.h"

typedef struct {
    wf_job *job;
    wf_choices choices;
    wf_strings other_lines; /* of requirements files: all that is for pip or uv */
    wf_strings torch_lines; /* those of them that decide which torch it will be */
} wf_agenda;

int wf_agenda_open(wf_scope *s, wf_agenda *agenda, const wf_call *call, wf_probe_settings how);

#endif
