/*
 * Replacing one package, whole or not at all. Files are staged beside the environment's own, the
 * moves are written to a journal, and then made; deleting the journal is the commit. A journal
 * that outlives its process is undone by the next one.
 *
 * Old files move one by one, since overlay file systems cannot rename a folder of a lower layer.
 */
#ifndef WF_INSTALL_TRANSACTION_H
#define WF_INSTALL_TRANSACTION_H

#include "install/environment.h"
#include "install/layout.h"

typedef struct wf_transaction wf_transaction;

/* Whether files are out of place: a commit was interrupted, or is under way. */
bool wf_transaction_is_unfinished(wf_scope *s, const wf_python *python);

/* Undoes an interrupted install, if there was one. */
int wf_transaction_recover(wf_scope *s, bool *was_needed, const wf_python *python);

/* Takes the environment's lock and stages the files. Closing the scope before the commit aborts. */
int wf_transaction_begin(wf_scope *s, wf_transaction **transaction, const wf_python *python,
                         const wf_layout *layout);

/* The folder to put on sys.path to import the staged package. */
const char *wf_transaction_site(wf_scope *s, const wf_transaction *transaction);

/* `displaced` may name a file twice. */
int wf_transaction_commit(wf_scope *s, const wf_transaction *transaction,
                          const wf_strings *displaced);

/*
 * The files that must make way for `layout`: those of the installed version of `name`, with their
 * bytecode, and any others at its paths. Fails if one of those belongs to torch.
 */
int wf_find_displaced(wf_scope *s, wf_strings *paths, const wf_environment *environment,
                      const char *name, const wf_layout *layout);

#endif
