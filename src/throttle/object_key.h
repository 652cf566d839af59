/*
 * What an object is kept under. The command and its source find the lists of files that they have
 * read before; a list's files, as they are now, find the object.
 */
#ifndef WF_THROTTLE_OBJECT_KEY_H
#define WF_THROTTLE_OBJECT_KEY_H

#include "throttle/places.h"
#include "toolchain/overlay.h"

typedef struct {
    const char *key;
    wf_places places;
    wf_strings search_path;
    bool is_in_place; /* its sources outlast the build */
} wf_command_key;

wf_command_key wf_command_key_of(wf_scope *s, const wf_shim_config *config, const char *compiler,
                                 const wf_invocation *call);

/* Returns NULL if an input is gone, or pulls in a file that the compiler does not list. */
const char *wf_object_key(wf_scope *s, const wf_command_key *command, const wf_strings *names);

#endif
