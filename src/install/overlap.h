/* Files that more than one distribution lists. */
#ifndef WF_INSTALL_OVERLAP_H
#define WF_INSTALL_OVERLAP_H

#include "install/environment.h"
#include "install/layout.h"

/*
 * Takes another distribution's files out of `displaced`, unless `layout` has one at the same path.
 * Warns of each distribution that is left with other content than its own.
 */
void wf_spare_others(wf_scope *s, wf_strings *displaced, const wf_environment *environment,
                     const char *name, const wf_layout *layout);

#endif
