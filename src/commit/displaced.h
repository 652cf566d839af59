/* The files of an environment that must make way for a package, and those that never may. */
#ifndef WF_COMMIT_DISPLACED_H
#define WF_COMMIT_DISPLACED_H

#include "install/environment.h"
#include "install/layout.h"

/* It begins with its first two members, and serves for any number of packages. */
typedef struct {
    const wf_environment *environment;
    bool changes_torch;

    wf_record held, listed; /* torch's files, and anyone's; each is read when it is first needed */
    bool has_held, has_listed;
    const char *folder, *resolved; /* the last one that was looked up */
} wf_displacement;

/*
 * Those of the installed version of `name`, with their bytecode, and any others at the layout's
 * paths. A file may be named twice. Fails if the layout would overwrite a file of torch's, or one
 * of the user's own in a --target folder.
 */
int wf_find_displaced(wf_scope *s, wf_strings *paths, wf_displacement *search, const char *name,
                      const wf_layout *layout);

#endif
