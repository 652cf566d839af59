/* The environment being installed into, and the part of it that must never change. */
#ifndef WF_INSTALL_ENVIRONMENT_H
#define WF_INSTALL_ENVIRONMENT_H

#include "host/audit.h"
#include "host/dist.h"

/* The model of Python's process after `import torch`, which is made when it is first needed. */
typedef struct {
    wf_scope *scope;
    const wf_process_model *model;
} wf_runtime;

typedef struct {
    const wf_host *host;
    wf_dists dists;
    wf_dists held; /* torch, with its triton and NVIDIA libraries */
    wf_requirements torch_requires;
    wf_runtime *runtime;
} wf_environment;

wf_environment wf_environment_read(wf_scope *s, const wf_host *host);
/* It is NULL if torch is not there. */
const wf_process_model *wf_environment_runtime(const wf_environment *environment);

/* Whether the name is torch's or a held distribution's, even if torch has no metadata. */
bool wf_environment_holds(const wf_environment *environment, const char *name);
/*
 * Whether only torch's own label meets the requirement. PyPI's torch calls itself 2.16.0+cu132, but
 * pip and uv see just the 2.16.0 of its metadata.
 */
bool wf_is_met_by_torchs_label(const wf_environment *environment,
                               const wf_requirement *requirement);

/* Returns patterns for the held packages, and for those that come with any torch. */
wf_strings wf_torch_parts(wf_scope *s, const wf_environment *environment);

/* Whether `site` is one of the folders that are being installed into. */
bool wf_is_destination(const wf_python *python, const char *site);
/* Returns the package's copy in those folders, or NULL. */
const wf_dist *wf_environment_own(const wf_environment *environment, const char *name);
/* Warns if another copy on Python's path would be imported in place of that one. */
void wf_environment_warn_if_hidden(wf_scope *s, const wf_environment *environment,
                                   const char *name);

/* Fails if the environment is externally managed (PEP 668), or if we may not write to it. */
int wf_environment_check_writable(wf_scope *s, const wf_python *python, bool break_system_packages);

#endif
