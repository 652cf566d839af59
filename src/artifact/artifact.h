/* A file on its way to being a gated wheel, and the steps that take each kind of file there. */
#ifndef WF_ARTIFACT_ARTIFACT_H
#define WF_ARTIFACT_ARTIFACT_H

#include "artifact/gate.h"
#include "builder/build.h"
#include "builder/tools.h"
#include "install/import.h"
#include "job/job.h"
#include "plan/plan.h"

/* The state of a source's build. */
typedef struct {
    wf_source source;
    const char *stamp;      /* of a folder, from before it was copied */
    const char *stated;     /* its metadata, even if that has refused it; or NULL */
    wf_strings unwanted;    /* the features and kernels that the request would leave out */
    wf_strings lifted_pins; /* that its wheel no longer has */
    wf_tool_pins tool_pins;
    const wf_toolchain *toolchain; /* or NULL */
    wf_builder *builder;
    wf_build_request request; /* once there is a wheel */
    wf_build_result result;
} wf_compilation;

/* All that is known of a file or of an installed package. */
typedef struct {
    wf_evidence evidence; /* the solver's view */
    const wf_candidate *file;
    const wf_candidate *wheel_file; /* the same, or what it was made into */
    wf_wheel wheel;
    wf_compilation *build; /* NULL unless the file is a source */

    bool is_rehearsed, is_installed;
    bool is_stale; /* its build has read a package that the change replaces */
    wf_import import;
    wf_smoke smoke;
} wf_artifact;

static inline wf_artifact *wf_artifact_of(const wf_choice *choice)
{
    return (wf_artifact *)choice->evidence;
}

/*
 * It adds to the evidence, and says which step is next. A misfit is a finding, and no failure. The
 * question lasts only until it is answered, but its package and its file may be kept.
 */
typedef int wf_artifact_step(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                             const wf_question *question);

/* Wheels, conda packages and sources differ only in these functions. */
typedef struct {
    /* Adds the files that a package has; may be NULL. The lookup says if it is the community's. */
    int (*list)(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog, const wf_choice *choice);
    bool (*includes)(const wf_candidate *file);
    wf_artifact_step *describe, *download, *configure, *compile;
} wf_artifact_kind;

extern const wf_artifact_kind wf_wheel_kind, wf_conda_kind, wf_source_code_kind;

/* The answer to WF_ASK_BINARIES. */
wf_artifact_step wf_read_binaries;

/* Makes `file`, a conda package, into `wheel` and `wheel_file`, by way of the cache. */
int wf_bring_conda(wf_scope *s, wf_artifact *artifact, wf_net *net, const wf_store *store);

/* Every kind's last step: unpacks `wheel_file` into the cache, and gates it. */
int wf_artifact_gate(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                     const wf_criteria *criteria);

/* Fails unless the requirements file, if it lists any hash for the package, lists this one. */
int wf_check_listed_hash(wf_scope *s, wf_net *net, const wf_store *store,
                         const wf_question *question, const char *sha256);
/* A listed wheel's METADATA, from the cache or a few ranges; NULL if it takes a download. */
int wf_find_metadata(wf_scope *s, const char **metadata, wf_net *net, const wf_store *store,
                     const wf_candidate *file);

/*
 * `found` is the file that they would most likely take, or NULL. `lookup` has all that are listed.
 */
int wf_find_likeliest(wf_scope *s, const wf_candidate **found, wf_lookup *lookup, const wf_job *job,
                      const wf_plan_request *request, const wf_requirement *requirement);
int wf_file_is_extension(wf_scope *s, bool *is_extension, const wf_job *job,
                         const wf_plan_request *request, const wf_candidate *file);

#endif
