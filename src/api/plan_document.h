/* A plan as JSON; docs/commands.md has the keys. */
#ifndef WF_API_PLAN_DOCUMENT_H
#define WF_API_PLAN_DOCUMENT_H

#include "ops/choice.h"

/* Writes the "packages", without those that an error kept from being decided. */
void wf_choices_write(wf_json document, const wf_choices *choices, const wf_job *job);

#endif
