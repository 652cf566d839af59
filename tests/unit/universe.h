/* A made-up index, machine and pip that answer the solver. tests/solver/README.md has the lines. */
#ifndef WF_TESTS_UNIVERSE_H
#define WF_TESTS_UNIVERSE_H

#include "plan/plan.h"

typedef struct {
    wf_candidate file;
    const char *kind;
    wf_strings traits;
} release;

typedef struct {
    WF_LIST(release *) releases;
    wf_strings settings; /* every other line */
    wf_host host;
    wf_plan_request request;
    wf_facts facts;

    int status;
    wf_plan plan;
    wf_strings asked; /* "listing demo", "compile demo 1.0" */
} universe;

universe *universe_new(wf_scope *s);
void universe_read_line(wf_scope *s, universe *world, const char *line);
/* Solves and answers in turn, as the driver does. */
void universe_solve(wf_scope *s, universe *world);

#endif
