/* Changes to a library that are made in place, and move nothing. */
#ifndef WF_BINARY_REPAIR_H
#define WF_BINARY_REPAIR_H

#include "binary/elf.h"

/*
 * Removes the needs that only conda's runtime meets and that the library can do without, and adds a
 * sentence to `changes` for each. A file that is not a library is left as it is.
 */
int wf_repair_library(wf_scope *s, wf_strings *changes, const char *path);

/* `old` is one of the library's own strings, such as its RUNPATH. Fails if there is no room. */
int wf_replace_dynamic_string(wf_scope *s, const char *path, const wf_elf *elf, const char *old,
                              const char *text);

#endif
