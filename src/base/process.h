/* Child processes. Each leads a process group, which is killed if it outlives its scope. */
#ifndef WF_BASE_PROCESS_H
#define WF_BASE_PROCESS_H

#include "base/text.h"
#include "os/process.h"
#include "os/system.h"

typedef enum {
    WF_OUTPUT_MERGED,   /* collect stdout and stderr together */
    WF_OUTPUT_SEPARATE, /* collect them apart */
    WF_OUTPUT_LOG,      /* send both to `log` */
    WF_OUTPUT_INHERIT,  /* share our stdin, stdout and stderr */
} wf_output;

typedef struct {
    const char *const *argv;
    wf_strings environment; /* changes to ours: "NAME=value" sets, "NAME" clears; the last wins */
    const char *folder;
    wf_output output;
    int log;
    double timeout;     /* seconds; 0 for none */
    bool has_input;     /* its stdin is the process's `input`, a socket */
    bool new_session;   /* so that every descendant can be found, whatever its group */
    bool is_foreground; /* in our own group, so that it has the terminal. It is only asked to end */
    bool is_relayed;    /* the user's own command, which shares our streams; see wf_relay_start */
} wf_command;

typedef struct {
    wf_pid pid;
    bool ended, timed_out, is_foreground, is_relayed;
    int status; /* as a shell reports it: 128 + N after signal N */
    int signal; /* the one that killed it, or 0 */
    wf_buffer output, errors;
    int pipes[2], input;
    double deadline;
    wf_scope *scope;
} wf_process;

/* Fails only if the program cannot be started. */
int wf_process_start(wf_scope *s, wf_process **process, const wf_command *command);

/* Collects output for a moment at most, or until `watched` (-1: none) is readable. */
void wf_process_poll(wf_process *process, int watched);

/* The same without waiting. */
void wf_process_glance(wf_process *process);
void wf_process_end_input(wf_process *process);
/* Waits a little for it to end by itself, and returns whether it has. It never allocates. */
bool wf_process_await_end(wf_process *process, int milliseconds);
/* Does not wait, and collects no output. */
bool wf_process_has_ended(wf_process *process);

/* Waits until the process ends or times out. It fails only if the caller cancels. */
int wf_process_wait(wf_process *process);

int wf_process_run(wf_scope *s, wf_process **process, const wf_command *command);

/* What a quick query printed, or NULL if it failed. */
const char *wf_process_ask(wf_scope *s, const char *const *argv);

/* Every variable of this process, as "NAME=value". */
wf_strings wf_variables(void);
/* The value of a variable, with the empty string counted as unset. */
const char *wf_getenv(const char *name);
/* The change that puts these folders first in a variable such as PATH. */
const char *wf_search_ahead_of(wf_scope *s, const char *variable, wf_strings folders);

#endif
