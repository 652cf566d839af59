/* How the solver's questions get their answers: wf_answer, and the steps that it takes. */
#ifndef WF_DRIVER_ANSWERS_H
#define WF_DRIVER_ANSWERS_H

#include "artifact/artifact.h"
#include "driver/planner.h"

/* Adds the answer to the question's facts. It never runs the solver. */
int wf_answer(wf_scope *s, wf_planner *planner, const wf_question *question);

/* The answer to WF_ASK_INSTALLED. */
int wf_examine_installed(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                         const wf_question *question);

/* Both widen the request by those that they find. The first looks at its lines and at these. */
void wf_discover_named(wf_scope *s, wf_planner *planner, const wf_requirements *requirements);
void wf_discover_in_dry_run(wf_scope *s, wf_planner *planner, const wf_dry_run *dry_run,
                            const wf_question *question);

/* Gives the planner a request in which the package is taken over; see request/draft.h. */
void wf_widen_request(wf_scope *s, wf_planner *planner, const char *name, const char *bound,
                      const wf_requirements *planned_for);

/*
 * pip and uv take a damaged package for installed. This widens the request by those that their
 * lines and these requirements reach.
 */
void wf_request_damaged(wf_scope *s, wf_planner *planner, const wf_requirements *requirements);

/*
 * An installed package is not kept if another has overwritten its files. But if the request wants
 * both, that is only a warning, or each install would undo the one before.
 */
void wf_judge_overwritten(wf_scope *s, wf_verdict *verdict, const wf_job *job,
                          const wf_plan_request *request, const wf_dist *dist);

/*
 * The answer to WF_ASK_DRY_RUN. There is none if the request has been widened by an extension or a
 * damaged package that has turned up, since the question is then another.
 */
int wf_try_installer(wf_scope *s, const void **answer, wf_planner *planner,
                     const wf_question *question);

/*
 * The answer to WF_ASK_TORCH_DRY_RUN. A failure leaves it empty, and the install will report that.
 */
void wf_try_torch_lines(wf_scope *s, wf_dry_run *dry_run, const wf_job *job,
                        const wf_question *question);

/* The file that pip or uv would most likely take, within torch's own bounds; or NULL. */
const wf_candidate *wf_likeliest_beside_torch(wf_scope *s, const wf_planner *planner,
                                              wf_requirement requirement);
/* Whether only the pinned one must be. An sdist of plain Python need not. Either may be NULL. */
bool wf_must_be_compiled(const wf_candidate *pinned, const wf_candidate *newer);

/*
 * A dry run does not show whether an old release that has no wheel still builds, so those that the
 * plan's sources pin are built before any compile. pip and uv keep what they make.
 */
int wf_build_old_releases(wf_scope *s, wf_planner *planner);

/* The answer to WF_ASK_STAGING. Nothing stays staged if a misfit among pip's share widens the
 * request. */
int wf_stage_plan(wf_scope *s, wf_planner *planner);

/*
 * Tries each wheel that is ready by itself, so that no compile is spent on a plan that will fail.
 */
int wf_rehearse(wf_scope *s, bool *has_failed, const wf_job *job, const wf_plan *plan);

#endif
