/* Making git answer in a copy of a folder as it does in the original, which stays untouched. */
#ifndef WF_BUILDER_GIT_COPY_H
#define WF_BUILDER_GIT_COPY_H

#include "base/text.h"

/*
 * `original` is the top of a work tree. Each .git that the copy lacks, or that only points to a
 * place outside it, becomes a repository of its own that borrows the original's objects.
 */
int wf_git_copy_mend(wf_scope *s, const char *copy, const char *original);

/* Tells git to ignore the files that the copy omits or links to, which would count as changes. */
void wf_git_copy_hide_gaps(wf_scope *s, const char *copy, const char *original);

/* Returns the paths that the tree's .gitmodules lists, whether or not they exist. */
wf_strings wf_submodule_paths(wf_scope *s, const char *tree);

#endif
