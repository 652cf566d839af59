/*
 * An editable is compiled where it stands, so its build changes the installed package before the
 * commit. A guard keeps what the build overwrites and lists it in the journal, whose undoing puts
 * it back. Libraries are copied beforehand. Any other file is copied only when the build's Python
 * is about to write it (guard_writes.py), so the user's own edits are never among them.
 *
 * A guard is a folder in the journal's. Below each of these, a file has its whole real path:
 *
 *   old/    the file as it was
 *   made/   the hash of what the build left there, or nothing if that is not known
 *   new/    where an undo moves a file that the build has created
 *
 * The caller has locked other wheelfits out.
 */
#ifndef WF_COMMIT_GUARD_H
#define WF_COMMIT_GUARD_H

#include "commit/journal.h"
#include "install/environment.h"

/* Before a build runs in `project`. `guard` is NULL if no editable is installed from there. */
int wf_guard_start(wf_scope *s, const char **guard, const wf_environment *environment,
                   const char *project);
/* After a build has run, it lists the files that were created. */
int wf_guard_update(wf_scope *s, const wf_environment *environment);
/* For a file of the build's that we have since changed ourselves. */
int wf_guard_note(wf_scope *s, const char *guard, const char *path);

bool wf_guard_exists(wf_scope *s, const wf_python *python);
/* Before an undo, it gives up each file that has been edited since the build wrote it. */
int wf_guard_spare_edits(wf_scope *s, const wf_python *python);
/* Adds the files that are kept, which the journal of a commit must go on listing. */
int wf_guard_hand_over(wf_scope *s, wf_moves *removed, const wf_python *python);

#endif
