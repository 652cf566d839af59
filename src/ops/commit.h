#ifndef WF_OPS_COMMIT_H
#define WF_OPS_COMMIT_H

#include "ops/choice.h"

/* Prepares the choices and installs them. Writes the plan to the document, also after a failure. */
int wf_install_all(wf_scope *s, wf_json document, wf_choices *choices, wf_job *job);

#endif
