/* Locks: our own, which `--locked` reads, and the forms that pip and uv read. */
#ifndef WF_OPS_LOCK_FILE_H
#define WF_OPS_LOCK_FILE_H

#include "ops/choice.h"

/* Each choice has a file with a hash, or a commit. `path` is where the text will be saved. */
typedef const char *wf_lock_writer(wf_scope *s, const wf_choices *choices, const wf_host *host,
                                   const char *path);

wf_lock_writer wf_lock_text, wf_lock_requirements_text, wf_lock_pylock_text, wf_lock_uv_text;

/* Adds a choice for each package. Fails if the job's host is not the kind that the lock is for. */
int wf_lock_read(wf_scope *s, wf_choices *choices, wf_job *job, const char *path);

#endif
