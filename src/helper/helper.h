/* The program's hidden commands, which the library and the shim scripts run. */
#ifndef WF_HELPER_HELPER_H
#define WF_HELPER_HELPER_H

#include "base/scope.h"

/* If `argv` is one of them, runs it and exits. */
void wf_helper_dispatch(char **argv);

/*
 * Expands `wheelfit __arguments FD`, by which the hooks of `run` keep passwords off our command
 * line. The file holds the real arguments, each ended by a NUL. Returns false if it is unreadable.
 */
bool wf_helper_read_arguments(int *argc, char ***argv);

/*
 * These tell a `wheelfit run` above us that whatever is installed between them is wheelfit's work.
 * Our own pip and uv must be the real ones, so the hooks stay only for a command of the user's.
 */
void wf_helper_begin_work(bool keeps_hooks);
void wf_helper_end_work(void);

/* Replaces this process, and so returns only on failure. */
int wf_helper_exec(wf_scope *s, const char *program, const char *const *arguments);

/* Whether we were started in the place of uv, or of the Python that pip runs itself with. */
bool wf_is_started_as_uv(char **argv);
bool wf_is_started_by_pip(char **argv);

/* These two take all of argv, and return only if they fail. */
int wf_uv_main(wf_scope *s, int *status, const char *const *argv);
int wf_pip_main(wf_scope *s, int *status, const char *const *argv);

/* Each takes the arguments after its name, and sets the exit status unless it fails. */
int wf_driver_main(wf_scope *s, int *status, const char *const *arguments);
int wf_worker_main(wf_scope *s, int *status, const char *const *arguments);
int wf_runner_main(wf_scope *s, int *status, const char *const *arguments);

#endif
