/*
 * libwheelfit: install compiled PyTorch extensions that fit this machine.
 *
 * Make a context, set options, run an operation, read its JSON document:
 *
 *     wheelfit *wf = wheelfit_new();
 *     wheelfit_set(wf, "gpu", "sm_90");
 *     if (wheelfit_plan(wf, (const char *[]){"flash-attn", NULL}) != WHEELFIT_OK)
 *         fprintf(stderr, "%s\n", wheelfit_error(wf));
 *     puts(wheelfit_result(wf));
 *     wheelfit_free(wf);
 *
 * The library copies the strings it is given. The strings it returns belong to the context and
 * last until its next operation. It never prints and never exits. One thread uses a context at a
 * time; contexts are independent of each other.
 */
#ifndef WHEELFIT_H
#define WHEELFIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define WHEELFIT_VERSION "0.2.0"

/* What every fallible function returns. The program exits with the same numbers. */
enum {
    WHEELFIT_OK = 0,
    WHEELFIT_FAILED = 1,    /* anything not listed below */
    WHEELFIT_USAGE = 2,     /* bad option, argument or input file */
    WHEELFIT_MISFIT = 3,    /* does not fit, or nothing fits */
    WHEELFIT_NETWORK = 4,   /* a server could not be reached, or refused */
    WHEELFIT_INVALID = 5,   /* wrong hash or damaged archive */
    WHEELFIT_COMPILE = 6,   /* the source did not compile */
    WHEELFIT_RESOURCES = 7, /* not enough memory or disk */
};

typedef struct wheelfit wheelfit;

/* Later releases may add kinds of event, and members at the end of either struct. */
typedef enum {
    WHEELFIT_EVENT_DETAIL,
    WHEELFIT_EVENT_NOTE,
    WHEELFIT_EVENT_WARNING,
    WHEELFIT_EVENT_PROGRESS, /* replaces the previous progress event */
} wheelfit_event_kind;

typedef struct {
    wheelfit_event_kind kind;
    const char *message;
    uint64_t done, total; /* progress only; total is 0 while unknown */
} wheelfit_event;

typedef struct {
    const char *name;     /* the command line's flag, without dashes */
    const char *argument; /* NULL for a switch, which is set to "1" or "0" */
    const char *group;
    const char *help;
    const char *commands; /* those it affects, separated by commas; NULL for all */
    int repeatable;
} wheelfit_option;

typedef void wheelfit_event_fn(const wheelfit_event *event, void *user);

/* Returns nonzero for yes. */
typedef int wheelfit_question_fn(const char *question, void *user);

const char *wheelfit_version(void);

/* Returns NULL when memory runs out. */
wheelfit *wheelfit_new(void);
void wheelfit_free(wheelfit *wf);

/* Lists the options, from index 0 until it returns NULL. */
const wheelfit_option *wheelfit_option_at(size_t index);
int wheelfit_set(wheelfit *wf, const char *option, const char *value);

/* The wheelfit program, which probes the driver and stands in for compilers. Default: on PATH. */
int wheelfit_set_helper(wheelfit *wf, const char *path);

void wheelfit_on_event(wheelfit *wf, wheelfit_event_fn *callback, void *user);
/* For when a person is there to answer. Without a callback, every answer is no. */
void wheelfit_on_question(wheelfit *wf, wheelfit_question_fn *callback, void *user);

/* Makes the running operation, or the next one, stop and clean up. Safe in a signal handler. */
void wheelfit_cancel(wheelfit *wf);

/* Operations, named after the program's commands. Lists end with NULL. */
int wheelfit_probe(wheelfit *wf);
int wheelfit_plan(wheelfit *wf, const char *const *requirements);
int wheelfit_install(wheelfit *wf, const char *const *requirements);
int wheelfit_uninstall(wheelfit *wf, const char *const *names);
int wheelfit_switch(wheelfit *wf, const char *const *requirements);
int wheelfit_fetch(wheelfit *wf, const char *const *requirements);
int wheelfit_build(wheelfit *wf, const char *const *requirements);
int wheelfit_lock(wheelfit *wf, const char *const *requirements);
int wheelfit_inspect(wheelfit *wf, const char *file);
int wheelfit_check(wheelfit *wf, const char *const *names); /* NULL or empty: all */

int wheelfit_index_build(wheelfit *wf, const char *const *locations);
int wheelfit_index_check(wheelfit *wf, const char *file);
int wheelfit_index_list(wheelfit *wf);
int wheelfit_cache_dir(wheelfit *wf);
int wheelfit_cache_list(wheelfit *wf);
int wheelfit_cache_prune(wheelfit *wf);
/*
 * Both succeed if the command ran to its end. Its exit status is the result's "status", which is
 * 128 + N after signal N. The library installs no signal handlers: to end the command, cancel.
 */
int wheelfit_throttle(wheelfit *wf, const char *const *command);
int wheelfit_run(wheelfit *wf, const char *const *command);

/* The last operation's JSON document, also after a failure. Never NULL. */
const char *wheelfit_result(const wheelfit *wf);

/* Why the last call failed; empty if it did not. */
const char *wheelfit_error(const wheelfit *wf);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
