/*
 * A build finds its toolkit and its tools through the cache, and the linker writes those paths into
 * its libraries. They are taken out, so that pruning the cache cannot break an installed package.
 */
#ifndef WF_BUILDER_RELOCATE_H
#define WF_BUILDER_RELOCATE_H

#include "builder/hooks.h"

/*
 * Changes the wheel in place, and for an editable the files in its folder. Paths into a preview, in
 * libraries and in texts, become the real environment's. `names_environment` says whether a path
 * remains that leads into this environment, apart from those by which a library finds torch's.
 */
int wf_relocate_wheel(wf_scope *s, bool *names_environment, const char *path,
                      const wf_hooks *hooks);

#endif
