/* Reading a wheel or an installed package, and judging what is really in it. */
#ifndef WF_ARTIFACT_GATE_H
#define WF_ARTIFACT_GATE_H

#include "install/environment.h"
#include "plan/facts.h"

/* Narrows `needs` by Requires-Python and the requirement on torch. */
int wf_needs_add_metadata(wf_scope *s, wf_needs *needs, const char *metadata, const wf_host *host);

/* Reads and judges an unpacked wheel. A damaged library is WHEELFIT_INVALID. */
int wf_gate_wheel(wf_scope *s, wf_inspection *inspection, const wf_environment *environment,
                  const wf_criteria *criteria, const wf_candidate *file, const wf_wheel *wheel);

/* For one of many candidates: of a misfit it keeps the findings, needs and metadata, and no
 * mapping. */
int wf_gate_candidate(wf_scope *s, wf_inspection *inspection, const wf_environment *environment,
                      const wf_criteria *criteria, const wf_candidate *file, const wf_wheel *wheel);

/* A file that is missing or emptied, or a damaged library, is a problem in the verdict. */
wf_inspection wf_gate_dist(wf_scope *s, const wf_environment *environment,
                           const wf_criteria *criteria, const wf_dist *dist);
/* The same, but an editable's libraries need not be the ones that its recorded build made. */
wf_inspection wf_gate_dist_as_it_is(wf_scope *s, const wf_environment *environment,
                                    const wf_criteria *criteria, const wf_dist *dist);

void wf_inspection_write(wf_json object, const wf_inspection *inspection);

#endif
