/* An old source's own pins: saying which are in the way, and how to go on without them. */
#ifndef WF_DRIVER_PINS_H
#define WF_DRIVER_PINS_H

#include "driver/planner.h"

/*
 * For the error that has been set. If the pins of a source have led to it, they are named, with the
 * command that ignores them. Returns `status`.
 */
int wf_blame_pins(wf_scope *s, int status, wf_planner *planner);

#endif
