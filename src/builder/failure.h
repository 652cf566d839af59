/* Why a package's build failed, and what would mend it. */
#ifndef WF_BUILDER_FAILURE_H
#define WF_BUILDER_FAILURE_H

#include "fit/host.h"

#define WF_NEWER_SOURCE                                                                            \
    "look for a newer source in its repository, and pass that: wheelfit install git+URL"

typedef struct {
    int status;          /* WHEELFIT_MISFIT if the source is incomplete */
    const char *cause;   /* or NULL, when the excerpt must speak for itself */
    const char *excerpt; /* of the log */
    const char *hint;    /* or NULL */
    const char *tool;    /* a requirement with which to try again; or NULL */
} wf_failure;

/* `project` is the folder that the build ran in. */
wf_failure wf_failure_read(wf_scope *s, const char *log, const char *project, const wf_host *host);

/* Describes the failure for a file that the build names and the source lacks. */
wf_failure wf_failure_of_missing_file(wf_scope *s, const char *path, const char *project);

#endif
