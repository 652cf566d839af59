/* The old releases that a source pins, which may have no wheel and may no longer build. */
#ifndef WF_DRIVER_OLD_RELEASES_H
#define WF_DRIVER_OLD_RELEASES_H

#include "driver/planner.h"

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

#endif
