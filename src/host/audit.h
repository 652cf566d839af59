/* A package's files against the host: the gate for a wheel, and the check of an installed one. */
#ifndef WF_HOST_AUDIT_H
#define WF_HOST_AUDIT_H

#include "binary/dll_loader.h"
#include "binary/loader.h"
#include "fit/recipe.h"

/* The host's Python process, as its system's loader has it. One of the two is NULL. */
typedef struct {
    const wf_loader *objects;
    wf_dll_loader *dlls;
} wf_process_model;

typedef struct {
    const wf_host *host;
    const wf_process_model *runtime; /* or NULL */
    const wf_variant *variant;       /* or NULL */
    const wf_targets *gpus;
} wf_audit_context;

/*
 * Overrules the claims in `needs` with what the libraries say, and judges the result. Sets each
 * library's `loads`.
 */
void wf_audit(wf_scope *s, wf_verdict *verdict, wf_needs *needs, wf_libraries *libraries,
              const wf_audit_context *setting);

/* Models the host's Python process just after `import torch`. It is NULL if torch is not here. */
const wf_process_model *wf_runtime_after_import(wf_scope *s, const wf_host *host);

#endif
