/*
 * Moving files in and out of an environment, all or none. The moves are written to a journal and
 * then made, and deleting the journal is the commit. A journal that outlives its process is undone
 * by the next one. Each step is on the disk before the next begins, so that holds for a power cut.
 *
 * The caller holds both of the environment's locks.
 */
#ifndef WF_COMMIT_JOURNAL_H
#define WF_COMMIT_JOURNAL_H

#include "fit/host.h"

/* Whether `kept` exists tells whether the move was made, so undoing can be stopped and repeated. */
typedef struct {
    const char *file;    /* in the environment */
    const char *kept;    /* below the journal's folder */
    const char *package; /* whose file it is; or NULL */
} wf_move;

typedef WF_LIST(wf_move) wf_moves;

typedef struct {
    wf_moves removed, added;
} wf_journal;

/* The journal's folder is inside the environment, so that files can be renamed between them. */
const char *wf_journal_folder(wf_scope *s, const wf_python *python);
const char *wf_journal_path(wf_scope *s, const wf_python *python);

/* Whether files may be out of place: a commit was interrupted, or is under way. Needs no lock. */
bool wf_journal_exists(wf_scope *s, const wf_python *python);

/* `files` are the staged files that the moves will install. They reach the disk first. */
int wf_journal_write(wf_scope *s, const wf_python *python, const wf_journal *journal,
                     const wf_strings *files);

/* Makes the moves of the journal that has been written, and commits. A failure undoes them. */
int wf_journal_apply(wf_scope *s, const wf_python *python, const wf_journal *journal);

/*
 * Undoes the journal if there is one, and removes the folder. A package that the user has since
 * installed again with another tool is left as it is.
 */
int wf_journal_undo(wf_scope *s, const wf_python *python);

/* Deletes the files of these moves, the last first, and the folders that they leave empty. */
int wf_delete_unjournaled(wf_scope *s, const wf_python *python, const wf_moves *moves);

/* The two locks of an environment. Each is held until its scope closes. */

/* Keeps other wheelfit commands out, from before a plan is made until it has been committed. */
int wf_lock_out_wheelfit(wf_scope *s, const wf_python *python);
const char *wf_lock_path(wf_scope *s, const wf_python *python);

/* Takes uv's own lock. Its dry runs take that too, so we hold it only for the commit. */
int wf_lock_out_uv(wf_scope *s, const wf_python *python);

#endif
