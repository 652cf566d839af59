/* What is installed under a package's name, and whether it still fits. */
#ifndef WF_DRIVER_INSTALLED_H
#define WF_DRIVER_INSTALLED_H

#include "artifact/artifact.h"

/* The answer to WF_ASK_INSTALLED. */
int wf_examine_installed(wf_scope *s, wf_artifact *artifact, wf_job *job,
                         const wf_question *question);

#endif
