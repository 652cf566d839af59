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

/* Call this before a build in `project`. `guard` is NULL if no editable is installed from there. */
int wf_guard_start(wf_scope *s, const char **guard, const wf_environment *environment,
                   const char *project);
/* Call this after a build, to list the files that it created in the journal. */
int wf_guard_update(wf_scope *s, const wf_environment *environment);
/* Records the new hash of a file that the build wrote and that wheelfit has since changed. */
int wf_guard_note(wf_scope *s, const char *guard, const char *path);

bool wf_guard_exists(wf_scope *s, const wf_python *python);
/* Call this before an undo, so that it keeps files that were edited after the build wrote them. */
int wf_guard_spare_edits(wf_scope *s, const wf_python *python);
/* Adds the guarded files to a commit's moves, since its journal replaces the guard's. */
int wf_guard_hand_over(wf_scope *s, wf_moves *removed, const wf_python *python);

#endif
