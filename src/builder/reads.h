/*
 * What a build read besides its source, torch and the toolchain. Its wheel is reused only where all
 * of this is the same. It has the names of variables and never their values, so it can be shared.
 */
#ifndef WF_BUILDER_READS_H
#define WF_BUILDER_READS_H

#include "install/environment.h"
#include "store/store.h"

/* A path may start with one of these, so that it means the same in another environment. */
#define WF_IN_SITE "{site}/"
#define WF_IN_PREFIX "{prefix}/"

/* Several things by name, and one hash of what they all held. */
typedef struct {
    wf_strings names;
    const char *digest;
} wf_read_group;

/* A module that the project's build scripts imported, or tried to. */
typedef struct {
    const char *name;
    const char *installed; /* its state in the environment; "" if it was absent */
    const char *used;      /* the same, unless one was supplied as a build tool */
} wf_read_module;

typedef struct wf_reads {
    wf_read_group variables; /* shell patterns */
    wf_read_group files;     /* a folder's name ends with a slash */
    wf_read_group system_files;
    WF_LIST(wf_read_module) modules;
    const char *site; /* the environment that the wheel names by path; or NULL */
} wf_reads;

/* Where a package would be built now. */
typedef struct {
    const char *name;
    const wf_environment *environment;
    const wf_store *store;
    wf_strings variables; /* changes to ours, as wf_command takes them */
    const char *prefix;   /* of the environment that it is for */
} wf_build_context;

/* Whether a build would read the same. NULL stands for reads that are unknown, and never does. */
bool wf_reads_hold(wf_scope *s, const wf_reads *reads, const wf_build_context *context);
/* Without the system's own headers and libraries, for which the gate answers on other machines. */
const wf_reads *wf_reads_portable(wf_scope *s, const wf_reads *reads);

/* "NAME=value" for each of its variables that is set now, sorted. */
wf_strings wf_reads_variables(wf_scope *s, const wf_reads *reads, const wf_build_context *context);
/* Patterns for those that every build counts, or that none does. No list of reads names them. */
wf_strings wf_implied_variables(wf_scope *s);
/* A variable's value after the changes; NULL if it is not set. */
const char *wf_variable_after(const wf_strings *changes, const char *name);

/* Fills in the digests and the modules' states, from what the names stand for now. */
void wf_reads_measure(wf_scope *s, wf_reads *reads, const wf_build_context *context,
                      const wf_strings *tool_folders);

void wf_reads_write(wf_json object, const wf_reads *reads);
/* NULL if the object is missing or damaged. */
const wf_reads *wf_reads_read(wf_scope *s, const cJSON *object);
/* Equal for equal reads. */
const char *wf_reads_key(wf_scope *s, const wf_reads *reads);

#endif
