/*
 * The environment as it will be after a change, for trying things in before the commit. Links to
 * all that stays are put among the staged files, so a library finds its neighbours as it will
 * later.
 *
 * The links go when the scope closes. Until then nothing more may be staged, since a write through
 * one of them would reach the environment itself.
 */
#ifndef WF_COMMIT_PREVIEW_H
#define WF_COMMIT_PREVIEW_H

#include "commit/change.h"

/* `preview` is the environment's host with another site. Its Python must be told of that site. */
int wf_preview_site(wf_scope *s, wf_host *preview, const wf_change *change,
                    const wf_environment *environment);

/* Makes a virtual environment with that site, for builds and installers, and sets its `python`. */
int wf_preview_environment(wf_scope *s, const char **python, const wf_change *change,
                           const wf_environment *environment);

#endif
