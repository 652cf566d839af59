/* One run of `pip install` or `uv pip install`, and what its output means. Private to install/. */
#ifndef WF_INSTALL_PIP_H
#define WF_INSTALL_PIP_H

#include "base/process.h"
#include "install/installer.h"

#define WF_BACKEND_FAILED "a package's wheelfit backend failed"

typedef struct {
    wf_strings lines; /* as a requirements file has them */
    wf_strings options;
    wf_strings pins;    /* constraints of this run alone */
    const char *report; /* for a dry run: where pip is to write what it would do */
    bool changes_environment;
    bool is_redirected; /* to the Python's destination, which is not its own site */
} wf_pip_order;

/* The tool's own failure is in the process. */
int wf_pip_run(wf_scope *s, wf_process **process, const wf_installer *installer,
               const wf_pip_order *order);
/* Turns that failure into a status and one message. */
int wf_pip_explain(wf_scope *s, const wf_process *process);
/*
 * What a dry run would install, each as "name==version" or "name @ URL"; or as "name", where a line
 * gives the location.
 */
int wf_pip_planned(wf_scope *s, wf_strings *pins, const wf_process *dry_run,
                   const wf_pip_order *order);

#endif
