#ifndef WF_BASE_FOLDER_H
#define WF_BASE_FOLDER_H

#include "base/text.h"

/* With its parents. An existing folder is fine. */
int wf_folder_make(wf_scope *s, const char *path);

/* A new folder in `parent` (NULL: TMPDIR) that is removed with the scope unless renamed. */
int wf_folder_temporary(wf_scope *s, const char **path, const char *parent);

/* Sorted names; none if it cannot be read. */
wf_strings wf_folder_list(wf_scope *s, const char *path);

/* Paths that match a shell pattern, sorted. */
wf_strings wf_glob(wf_scope *s, const char *pattern);

/* Removes a file or a whole tree, never following a link. Returns whether it is gone. */
bool wf_remove(const char *path);
void wf_remove_with(wf_scope *s, const char *path);

#endif
