/* The shims that are connected to the supervisor, and their compilers. Private to compile/. */
#ifndef WF_COMPILE_CREW_H
#define WF_COMPILE_CREW_H

#include "compile/ledger.h"
#include "compile/scheduler.h"

#include <sys/types.h>

typedef struct {
    int channel;            /* -1 once dismissed */
    wf_ledger_entry *entry; /* NULL unless its unit is with the scheduler */
    wf_unit unit;
    wf_unit_state ordered; /* the state that it has been put in */
    pid_t group;           /* of its compiler, or 0 */
    double seconds;        /* that the compiler has run for, pauses aside */
} wf_shim;

typedef struct {
    wf_scope *scope;
    int listener;
    WF_LIST(wf_shim *) shims;
    wf_scheduler scheduler;
    wf_ledger *ledger;
    wf_strings said; /* to the user, who hears each thing once */
    size_t retried;
    bool is_doomed;   /* a unit that the build cannot do without has failed */
    const char *lost; /* a unit that was killed at every try */
} wf_crew;

/* The caller must dismiss it. `name` is for WF_SUPERVISOR_VARIABLE. */
int wf_crew_open(wf_scope *s, wf_crew **crew, const char **name, wf_ledger *ledger);

/* Kills every compiler and hangs up on its shim. */
void wf_crew_dismiss(wf_crew *crew);

/* Waits at most `seconds` for shims to speak, and answers them. */
void wf_crew_listen(wf_crew *crew, double seconds);

/* Starts, pauses, resumes and kills compilers, as the scheduler last decided. */
void wf_crew_obey(wf_crew *crew);

#endif
