/*
 * An editable's libraries lie in its project's folder, where no RECORD lists them. `git clean` may
 * delete them there, and a build for another environment may overwrite them.
 */
#ifndef WF_INSTALL_EDITABLE_H
#define WF_INSTALL_EDITABLE_H

#include "base/json.h"
#include "host/dist.h"

/* Adds to a receipt the libraries that the build of `wheel` has left in `project`. */
void wf_editable_record(wf_json receipt, const wf_wheel *wheel, const char *project,
                        const wf_python *python);

/* These return the recorded libraries that are gone, and those whose content has changed. */
wf_strings wf_editable_missing(wf_scope *s, const wf_dist *dist);
wf_strings wf_editable_replaced(wf_scope *s, const wf_dist *dist);

#endif
