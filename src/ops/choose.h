/* The rules of choosing: keep what is installed, take a wheel, compile, or refuse. */
#ifndef WF_OPS_CHOOSE_H
#define WF_OPS_CHOOSE_H

#include "ops/choice.h"

#define WF_HASH_UNLISTED "its hash is not one that the requirements file lists"

/*
 * Sets the action, and may be asked again after a rejection. It downloads a whole file only to
 * learn which repository the file names.
 */
int wf_choose(wf_scope *s, wf_choice *choice, wf_job *job);

/* The files that the request admits, best first. */
int wf_list_candidates(wf_scope *s, wf_candidates *candidates, wf_choice *choice,
                       const wf_job *job);

/* Whether the file is yanked, known to be bad, or without the hash it should have. */
void wf_judge_provenance(wf_scope *s, wf_verdict *verdict, const wf_candidate *file,
                         const wf_choice *choice, const wf_job *job);

/* A listed wheel's METADATA, from the cache or a few ranges; NULL if it takes a download. */
int wf_find_metadata(wf_scope *s, const char **metadata, const wf_job *job,
                     const wf_candidate *file);

/* From the best evidence that is to be had without downloading it. Trust is left aside. */
int wf_judge_listed(wf_scope *s, wf_reading *reading, const wf_choice *choice, wf_job *job,
                    const wf_candidate *wheel);

/* For when no wheel fits: hints at the smallest changes that would give one. */
void wf_advise(wf_scope *s, wf_choice *choice, wf_job *job);
/* For when no wheel fits: sets the action to compile one of the candidates, or to refuse. */
int wf_choose_source(wf_scope *s, wf_choice *choice, wf_job *job, const wf_candidates *candidates);

#endif
