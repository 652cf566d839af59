/*
 * Finished objects, by the content of all that made them. The command finds the list of files that
 * it read last time; those files, as they are now, find the object.
 */
#ifndef WF_THROTTLE_OBJECT_CACHE_H
#define WF_THROTTLE_OBJECT_CACHE_H

#include "toolchain/invocation.h"

#include <time.h>

/* The files that a compiler's make rule lists, sorted and without repeats. The text may be NULL. */
wf_strings wf_depfile_parse(wf_scope *s, const char *text);

/* Writes the depfile that the call asked for, if it did. */
int wf_depfile_write(wf_scope *s, const wf_invocation *call, const wf_strings *inputs);

typedef struct {
    const char *folder, *command_key;
    wf_strings search_path;
    struct timespec opened;
} wf_object_entry;

/* `toolchain` stands for the compilers, and `compiler` is the one to run. */
wf_object_entry wf_object_entry_open(wf_scope *s, const char *folder, const char *toolchain,
                                     const char *compiler, const wf_invocation *call);

/* The cached object's path and the files that it was made from; or NULL. */
const char *wf_object_find(wf_scope *s, wf_strings *inputs, const wf_object_entry *entry);

/* Does nothing if an input has changed since the entry was opened, or the cache is unwritable. */
void wf_object_keep(wf_scope *s, const wf_object_entry *entry, const char *object,
                    const wf_strings *inputs);

/* False for an object that is missing, empty or cut short. */
bool wf_object_is_complete(wf_scope *s, const char *path);

#endif
