/* Telling whether a folder has changed, without reading its files. */
#ifndef WF_BUILDER_STAMP_H
#define WF_BUILDER_STAMP_H

#include "store/store.h"

/*
 * Returns a hash that changes with any of the project's files, or for an editable only with those
 * that are compiled. Returns NULL if there are too many files to look at.
 */
const char *wf_project_stamp(wf_scope *s, const char *folder, bool is_editable,
                             const wf_store *store);
/* Returns the same for the files in a folder that a compiler could include. */
const char *wf_headers_stamp(wf_scope *s, const char *folder, const wf_store *store);

#endif
