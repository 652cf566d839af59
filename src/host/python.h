/* The target interpreter, and its torch. */
#ifndef WF_HOST_PYTHON_H
#define WF_HOST_PYTHON_H

#include "base/process.h"
#include "fit/host.h"
#include "store/store.h"

typedef struct {
    const char *chosen; /* --python: an interpreter, its name or an environment; or NULL */
    const char *target; /* or NULL */
    bool user;
    bool system;            /* the default is the first on PATH that is in no virtual environment */
    const wf_store *memory; /* of earlier answers; NULL to ask in any case */
} wf_python_query;

/* Holds either the child that is describing the interpreter, or its cached answer. */
typedef struct {
    wf_strings argv;
    wf_process *child;
    const cJSON *recalled;
    const char *guessed; /* the environment, if the user has neither named nor activated it */
} wf_python_probe;

int wf_python_start(wf_scope *s, wf_python_probe *inquiry, const wf_python_query *query);

/* Fills in the host's python and torch. */
int wf_python_finish(wf_scope *s, wf_host *host, const wf_python_probe *inquiry,
                     const wf_python_query *query);

/* Reads torch's facts from its files, without importing it. `folder` is NULL if there is none. */
wf_torch wf_torch_read(wf_scope *s, const char *folder);
/* Returns the NGC release that a version such as 2.8.0a0+5228986c39.nv25.06 names, or NULL. */
const wf_version *wf_torch_ngc(wf_scope *s, const wf_version *torch);

#endif
