/*
 * A change set: all that one command does to an environment. Each entry replaces whatever is
 * installed under a name with new files. Either side may be absent, so an install, an upgrade, an
 * uninstall and a change of torch are one thing. The new files wait in a folder of their own, and
 * the environment is not touched before the commit.
 */
#ifndef WF_COMMIT_CHANGE_H
#define WF_COMMIT_CHANGE_H

#include "commit/journal.h"
#include "install/environment.h"
#include "install/layout.h"

typedef struct {
    const char *name;          /* NULL for files that pip or uv has listed in no RECORD */
    const wf_version *version; /* of the new package; NULL if there is none */
    wf_layout files;
} wf_replacement;

typedef struct {
    wf_scope *scope;
    const wf_host *host;
    const char *folder; /* the files' `staged` names are below it */
    WF_LIST(wf_replacement) packages;
    bool changes_torch; /* without this, a file of torch's can be neither replaced nor removed */
} wf_change;

/* The caller has locked other wheelfits out. Closing the scope throws the staged files away. */
int wf_change_begin(wf_scope *s, wf_change **change, const wf_host *host);

/* Stages a wheel's files. The layout must last as long as the change. */
int wf_change_add(wf_change *change, wf_replacement package);
void wf_change_remove(wf_change *change, const char *name);
/*
 * Stages all that pip or uv has installed with this `--prefix`, which is in the change's folder.
 * `unwanted` has "NAME/FILE" for each file of a package's .dist-info that is to be left out.
 */
int wf_change_adopt(wf_change *change, const char *prefix, const wf_strings *unwanted);
/* Takes in the packages of a later change, in place of any that have the same names. */
int wf_change_absorb(wf_change *change, const wf_change *later);

/* Returns NULL if the change leaves that package alone. */
const wf_replacement *wf_change_find(const wf_change *change, const char *name);

/* The caller has locked uv out too. After a failure the environment is as it was. */
int wf_change_commit(wf_change *change);

/* Removes packages with no journal, for a full disk. If interrupted, it can be run again. */
int wf_remove_outright(wf_scope *s, const wf_host *host, const wf_dists *dists);

#endif
