#ifndef WF_INSTALL_DISPLACE_H
#define WF_INSTALL_DISPLACE_H

#include "install/environment.h"
#include "install/layout.h"

/*
 * The files that must make way for `layout`: those of the installed version of `name`, with their
 * bytecode, and any others at its paths. Fails if one of those belongs to torch.
 */
int wf_find_displaced(wf_scope *s, wf_strings *paths, const wf_environment *environment,
                      const char *name, const wf_layout *layout);

#endif
