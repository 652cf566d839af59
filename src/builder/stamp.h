/* Telling whether a folder has changed, without reading its files. */
#ifndef WF_BUILDER_STAMP_H
#define WF_BUILDER_STAMP_H

#include "store/store.h"

/*
 * Changes when a file does that the installed package would show: any, or for an editable install
 * only one that is built. NULL if there are too many to look at.
 */
const char *wf_project_stamp(wf_scope *s, const char *folder, bool is_editable,
                             const wf_store *store);
/* The same for the files in a folder that a compiler could include. */
const char *wf_headers_stamp(wf_scope *s, const char *folder, const wf_store *store);

#endif
