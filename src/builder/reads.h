/*
 * What a build read besides its source, torch and the toolchain. Its wheel is reused only where all
 * of this is the same. It has the names of variables and never their values, so it can be shared.
 */
#ifndef WF_BUILDER_READS_H
#define WF_BUILDER_READS_H

#include "base/text.h"
#include "install/environment.h"
#include "store/store.h"

/* A path may start with one of these, so that it means the same in another environment. */
#define WF_IN_SITE "{site}/"
#define WF_IN_PREFIX "{prefix}/"

/* The names of some variables or files, and one hash of all their contents. */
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
    const char *cpu;  /* the processor's key, if it was compiled with -march=native; or NULL */
} wf_reads;

/* The circumstances in which a package would be built now. */
typedef struct {
    const char *name;
    const wf_environment *environment;
    const wf_store *store;
    wf_strings variables; /* changes to ours, as wf_command takes them */
    const char *prefix;   /* of the environment that it is for */
} wf_build_context;

/* Whether a build would read the same now. NULL means unknown reads, which never hold. */
bool wf_reads_hold(wf_scope *s, const wf_reads *reads, const wf_build_context *context);
/* Drops the system's headers and libraries, which the gate checks on other machines. */
const wf_reads *wf_reads_portable(wf_scope *s, const wf_reads *reads);

/* Returns "NAME=value" for each variable that the build read and that is set now, sorted. */
wf_strings wf_reads_variables(wf_scope *s, const wf_reads *reads, const wf_build_context *context);
/* Returns patterns for the variables that always count or never do, and so are not recorded. */
wf_strings wf_implied_variables(wf_scope *s);
/* Returns a variable's value once the changes are applied to our environment, or NULL. */
const char *wf_variable_after(const wf_strings *changes, const char *name);

/* A hash of the processor's model and instruction sets, which -march=native goes by. */
const char *wf_cpu_key(wf_scope *s);

/* Fills in the digests and the modules' states, from what the names stand for now. */
void wf_reads_measure(wf_scope *s, wf_reads *reads, const wf_build_context *context,
                      const wf_strings *tool_folders);

void wf_reads_write(wf_json object, const wf_reads *reads);
/* Returns NULL if the object is missing or damaged. */
const wf_reads *wf_reads_read(wf_scope *s, const cJSON *object);
const char *wf_reads_key(wf_scope *s, const wf_reads *reads);

typedef struct {
    const char *wheel;
    const wf_reads *reads;
    const char *stamp; /* of the folder that it was built from; or NULL */
} wf_built;

typedef WF_LIST(wf_built) wf_builts;

/* Returns the undamaged entries whose reads still hold, and marks them as used. */
wf_builts wf_built_find(wf_scope *s, const char *key, const char *stamp,
                        const wf_build_context *context);

/* The caller keeps its own copy, since another process may replace the entry at any time. */
int wf_built_keep(wf_scope *s, const wf_built *built, const char *key, const wf_store *store);

/* Whether the name is like that of a token or a password. */
bool wf_names_secret(wf_scope *s, const char *name);
/* Takes "NAME=value", and errs on the side of calling it a secret. */
bool wf_may_be_secret(wf_scope *s, const char *assignment);

#endif
