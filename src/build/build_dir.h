/* The folder in which one package is built. */
#ifndef WF_BUILD_BUILD_DIR_H
#define WF_BUILD_BUILD_DIR_H

#include "base/text.h"

/*
 * Locks and empties `folder`, which goes with the scope. Its path must be the same from run to run,
 * since it is part of each object's key. Fails unless there are `disk` bytes free.
 */
int wf_build_dir_open(wf_scope *s, const char **claim, const char *folder, uint64_t disk);
/* Fails if another build has emptied it since, as one can where locks do not span machines. */
int wf_build_dir_check_claim(wf_scope *s, const char *claim);

/* Warns of a file system that eats memory or is very slow. */
void wf_build_dir_inspect(wf_scope *s, const char *folder);

#endif
