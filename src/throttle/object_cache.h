/* Finished objects, in our own cache and in the shared one. */
#ifndef WF_THROTTLE_OBJECT_CACHE_H
#define WF_THROTTLE_OBJECT_CACHE_H

#include "throttle/object_key.h"

typedef struct {
    const char *folder;
    wf_shared_cache *shared; /* or NULL */
    wf_command_key command;
    uint64_t opened;
} wf_object_entry;

wf_object_entry wf_object_entry_open(wf_scope *s, const wf_shim_config *config,
                                     const char *compiler, const wf_invocation *call);

/* Gives the object, and the files that it was made from. */
bool wf_object_find(wf_scope *s, wf_bytes *object, wf_strings *inputs,
                    const wf_object_entry *entry);

/* Does nothing if an input has changed since the entry was opened, or the cache is unwritable. */
void wf_object_keep(wf_scope *s, const wf_object_entry *entry, const char *object,
                    const wf_strings *inputs);

/* Uploads an object that another node has cached, if the shared cache is being written to. */
void wf_object_share(wf_scope *s, const wf_object_entry *entry);

/* Returns false for an object that is missing, empty or cut short. */
bool wf_object_is_complete(wf_scope *s, const char *path);

#endif
