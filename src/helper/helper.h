/* The program's hidden commands, which the library and the shim scripts run. */
#ifndef WF_HELPER_HELPER_H
#define WF_HELPER_HELPER_H

#include "base/scope.h"

/* If `argv` is one of them, runs it and exits. */
void wf_helper_dispatch(char **argv);

/* Each takes the arguments after its name, and sets the exit status unless it fails. */
int wf_driver_main(wf_scope *s, int *status, const char *const *arguments);
int wf_worker_main(wf_scope *s, int *status, const char *const *arguments);
int wf_runner_main(wf_scope *s, int *status, const char *const *arguments);

#endif
