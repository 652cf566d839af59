#ifndef WF_OPS_DEPENDENCIES_H
#define WF_OPS_DEPENDENCIES_H

#include "ops/choice.h"

/* What a package requires besides torch, parted into the catalog's packages and the rest. */
typedef struct {
    wf_requirements ours, installers;
    wf_requirements if_planned; /* which a lock or a file with hashes need not list */
} wf_dependencies;

int wf_dependencies_read(wf_scope *s, wf_dependencies *dependencies, const wf_job *job,
                         const wf_choice *choice, const char *metadata);

/* A dry run, together with the prepared choices' own. A conflict is WHEELFIT_MISFIT. */
int wf_dependencies_check(wf_scope *s, const wf_dependencies *dependencies, const wf_job *job,
                          const wf_choices *choices);

/*
 * Gives them to the choice in place of any it had, and brings the plan into line. If only a
 * placeholder can be had for one, the choice's version is rejected and it must be chosen again.
 */
int wf_dependencies_adopt(wf_scope *s, wf_choice *choice, wf_choices *choices, wf_job *job,
                          const wf_dependencies *dependencies);

/* Has pip or uv install those of every choice. `added` is set also after a failure. */
int wf_dependencies_install(wf_scope *s, wf_strings *added, const wf_job *job,
                            const wf_choices *choices);

#endif
