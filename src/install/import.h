/* Importing a package in a child, and finding out whose fault a failure is. */
#ifndef WF_INSTALL_IMPORT_H
#define WF_INSTALL_IMPORT_H

#include "install/smoke.h"

typedef struct {
    const char *name, *site;
    wf_strings entries; /* its own, if it is installed in `site`; none if it is staged there */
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

/* Whether each of an earlier import's `used` is somewhere on this Python's path. */
bool wf_import_finds_all(wf_scope *s, const wf_python *python, const wf_strings *used);

/* The project that is known, or else likely, to provide a top-level module. */
const char *wf_project_of_module(wf_scope *s, const char *module);

#endif
