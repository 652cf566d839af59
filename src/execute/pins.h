/* An old source's own pins: saying which are in the way, and going on without them. */
#ifndef WF_EXECUTE_PINS_H
#define WF_EXECUTE_PINS_H

#include "execute/learn.h"

/*
 * For the error that has been set. If the pins of a source have led to it, they are named, with the
 * command that ignores them. Returns `status`.
 */
int wf_blame_pins(wf_scope *s, int status, wf_planner *planner);

/*
 * A dry run does not show whether an old release that has no wheel still builds, so those that the
 * plan's sources pin are built before any compile. pip and uv keep what they make.
 */
int wf_try_pins(wf_scope *s, wf_planner *planner);

/*
 * Points `path` at a copy of a compiled wheel that lacks the pins on these packages, if it has any.
 * So neither `check` nor a later pip holds the environment to them. `lifted` gains their texts.
 */
int wf_unpin_wheel(wf_scope *s, const char **path, wf_strings *lifted, const wf_strings *names,
                   const wf_store *store);
void wf_note_lifted_pins(wf_scope *s, const wf_artifact *artifact, const char *name);

#endif
