/* Trying a package in a child, and finding out whose fault a failure is. */
#ifndef WF_INSTALL_IMPORT_H
#define WF_INSTALL_IMPORT_H

#include "base/process.h"
#include "binary/library.h"

typedef enum {
    WF_SMOKE_NOT_RUN,
    WF_SMOKE_PASSED,
    WF_SMOKE_INCONCLUSIVE,
    WF_SMOKE_FAILED
} wf_smoke_outcome;

/* Returns NULL for WF_SMOKE_NOT_RUN. */
const char *wf_smoke_outcome_name(wf_smoke_outcome outcome);

typedef struct {
    wf_smoke_outcome outcome;
    const char *message; /* unless it passed */
} wf_smoke;

/*
 * Loads the libraries from `site`, then runs `test` on one of the `gpus`. With no test (NULL), it
 * can fail but never passes.
 */
int wf_smoke_run(wf_scope *s, wf_smoke *smoke, const wf_python *python, const char *site,
                 const wf_libraries *libraries, const char *test, const wf_targets *gpus);

typedef struct {
    const char *name, *site;
    const char *staged; /* the same, if it is a preview of the environment's site; else NULL */
    wf_strings entries; /* its own files and folders there */
    const wf_libraries *libraries;
    wf_strings wanted; /* "module" or "module:attribute"; none for those that the files suggest */
} wf_import_request;

typedef struct {
    wf_smoke_outcome outcome; /* inconclusive if the failure is not the package's own */
    const char *message;      /* unless it passed */
    bool is_unusable;         /* a module that it cannot do without did not import */
    const char *missing;      /* a top-level module that is not installed, or NULL */
    wf_strings used;          /* the files and folders of other packages that it imported */
} wf_import;

int wf_import_run(wf_scope *s, wf_import *import, const wf_python *python,
                  const wf_import_request *request);

/* Whether all that an earlier import `used` is on this Python's path, or in `staged`. */
bool wf_import_finds_all(wf_scope *s, const wf_python *python, const char *staged,
                         const wf_strings *used);

/* Returns the project that is known, or else likely, to provide a top-level module. */
const char *wf_project_of_module(wf_scope *s, const char *module);

#endif
