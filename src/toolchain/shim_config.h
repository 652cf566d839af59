/* What a shim needs to know: the file that its script names. */
#ifndef WF_TOOLCHAIN_SHIM_CONFIG_H
#define WF_TOOLCHAIN_SHIM_CONFIG_H

#include "fit/target.h"

/* The helper's hidden command: __shim CONFIG KIND PROGRAM ARGUMENT... */
#define WF_SHIM_COMMAND "__shim"

/* Set for a compiler's own children, so that a unit is admitted once. */
#define WF_NESTED_VARIABLE "_WHEELFIT_IN_UNIT"

typedef struct {
    const char *helper;
    const char *toolchain; /* changes whenever a compiler does */
    const char *host_compiler;
    const wf_version *toolkit; /* or NULL */
    wf_targets gpus;           /* none: leave the targets alone */
    wf_strings defines;
    wf_strings includes; /* searched last */
    const char *objects; /* the object cache's folder */
    wf_strings command;  /* the running shim's own, for another node to repeat; not in the file */
} wf_shim_config;

const char *wf_shim_config_text(wf_scope *s, const wf_shim_config *config);
int wf_shim_config_load(wf_scope *s, wf_shim_config *config, const char *path);

/* The start of a shell command that runs `program` through the shim. */
const char *wf_shim_prefix(wf_scope *s, const char *helper, const char *config_path,
                           const char *kind);

#endif
