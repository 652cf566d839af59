#ifndef WF_EXECUTE_COMMIT_H
#define WF_EXECUTE_COMMIT_H

#include "ops/choice.h"

/* Before anything changes it, pip included: checks that we may, and undoes an interrupted install.
 */
int wf_make_environment_ready(wf_scope *s, wf_job *job);
/* Prepares the choices and installs them. `added` gets what pip or uv installed for them. */
int wf_install_choices(wf_scope *s, wf_strings *added, wf_choices *choices, wf_job *job);
/* The plan as it was carried out, also after a failure. */
void wf_installed_write(wf_json document, const wf_choices *choices, const wf_strings *added,
                        const wf_job *job);

#endif
