/* The two locks of an environment. Each is held until its scope closes. */
#ifndef WF_COMMIT_LOCK_H
#define WF_COMMIT_LOCK_H

#include "fit/host.h"

/* Keeps other wheelfit commands out, from before a plan is made until it has been committed. */
int wf_lock_out_wheelfit(wf_scope *s, const wf_python *python);

/* Takes uv's own lock. Its dry runs take that too, so we hold it only for the commit. */
int wf_lock_out_uv(wf_scope *s, const wf_python *python);

#endif
