/* How each of the solver's questions gets its answer. */
#ifndef WF_EXECUTE_LEARN_H
#define WF_EXECUTE_LEARN_H

#include "builder/build.h"
#include "builder/project.h"
#include "builder/tools.h"
#include "execute/gate.h"
#include "execute/planner.h"
#include "install/import.h"

/* A question lasts only until it is answered, so the answer must keep no part of it. Its package
 * and its file are earlier answers, and may be kept. */
typedef int wf_learner(wf_scope *s, const void **answer, wf_planner *planner,
                       const wf_question *question);

wf_learner wf_learn_location, wf_learn_permission, wf_learn_repository, wf_learn_shared,
    wf_learn_staging, wf_learn_toolkits;

/* Tries each wheel that is ready by itself, so that no compile is spent on a plan that will fail.
 */
int wf_rehearse(wf_scope *s, bool *has_failed, wf_planner *planner);

/* A source that has been fetched and read, and not run. */
typedef struct {
    wf_source source;
    wf_project project;
    bool lacks_build_file; /* which is a failure */
    int status;
    const wf_error *error;
} wf_unpacked_source;

/* Each file is fetched once, also if that fails. */
int wf_unpack_source(wf_scope *s, wf_unpacked_source **unpacked, wf_planner *planner,
                     const wf_candidate *file);

/* `name` may be NULL, and is then guessed. Nothing is fetched. */
int wf_adopt_location(wf_scope *s, wf_candidate **file, const wf_job *job, const char *location,
                      const char *name);
/* Gives a source its own name unless it `is_named`, and finds out whether it is an extension. */
int wf_look_into(wf_scope *s, wf_planner *planner, wf_candidate *file, bool is_named,
                 bool is_editable);
bool wf_is_archive_name(wf_scope *s, const char *name);

/* Makes roots and lines of all the planner's inputs. */
int wf_assign_inputs(wf_scope *s, wf_planner *planner);
/* Fails for a part of torch. */
int wf_add_root(wf_scope *s, wf_planner *planner, wf_root root);

/* Both add to the request where a project's dependencies come from, and theirs in turn. */
int wf_follow_project(wf_scope *s, wf_planner *planner, const wf_project_use *use);
int wf_follow_source(wf_scope *s, wf_planner *planner, const wf_candidate *file,
                     const wf_strings *extras);

/* Both add the extensions that they find to the request, and say whether there were any. The first
 * looks at pip's lines and at these requirements. */
bool wf_discover_named(wf_scope *s, wf_planner *planner, const wf_requirements *requirements);
bool wf_discover_in_dry_run(wf_scope *s, wf_planner *planner, const wf_dry_run *dry_run,
                            const wf_question *question);
/* For a lock or a fetch, before it is planned. It adds the extensions that plain packages reach. */
int wf_discover_reachable(wf_scope *s, wf_planner *planner);
/* Makes the package one that wheelfit plans, and takes its lines from pip or uv. */
void wf_take_over(wf_scope *s, wf_planner *planner, const char *name);
/* The same for one that no line or planned requirement may name. `bound` may be NULL. */
void wf_take_over_dependency(wf_scope *s, wf_planner *planner, const char *name, const char *bound,
                             const wf_requirements *planned_for);
/* The file that pip or uv would most likely take, or NULL; and all that are on offer. */
int wf_find_likeliest(wf_scope *s, const wf_candidate **found, wf_lookup *lookup,
                      wf_planner *planner, const wf_requirement *requirement);
int wf_file_is_extension(wf_scope *s, bool *is_extension, wf_planner *planner,
                         const wf_candidate *file);

/* Compiles the plan's sources under one scheduler. `next` is the question to go on with. */
int wf_compile_together(wf_scope *s, const wf_question **next, const wf_planner *planner);

/* A file on its way to being a gated wheel, or an installed package. */
typedef struct {
    wf_evidence evidence; /* the solver's view */
    const wf_candidate *file;
    const wf_candidate *wheel_file; /* the same, or what it was made into */
    wf_wheel wheel;

    wf_source source;
    const char *stamp;      /* of a folder, from before it was copied */
    const char *stated;     /* its metadata, even if that has refused it; or NULL */
    wf_strings lifted_pins; /* that its wheel no longer has */
    wf_tool_pins tool_pins;
    const wf_toolchain *toolchain; /* or NULL */
    wf_builder *builder;
    wf_build_request request; /* once there is a wheel */
    wf_build_result build;

    bool is_rehearsed, is_installed;
    bool is_stale; /* its build has read a package that the change replaces */
    wf_import import;
    wf_smoke smoke;
} wf_artifact;

static inline wf_artifact *wf_artifact_of(const wf_choice *choice)
{
    return (wf_artifact *)choice->evidence;
}

/* It adds to the evidence, and says which step is next. A misfit is a finding, and no failure. */
typedef int wf_artifact_step(wf_scope *s, wf_artifact *artifact, wf_planner *planner,
                             const wf_question *question);

/* Kinds of file differ only in these. The first step is WF_ASK_DESCRIPTION. */
typedef struct {
    /* Adds the files that a package has; may be NULL. The offer says if it is the community's. */
    int (*list)(wf_scope *s, wf_lookup *lookup, const wf_job *job, const wf_choice *choice);
    bool (*includes)(const wf_candidate *file);
    wf_artifact_step *steps[WF_ASK_NOTHING];
} wf_artifact_kind;

extern const wf_artifact_kind wf_wheel_kind, wf_conda_kind, wf_source_code_kind;

/* Makes `file`, a conda package, into `wheel` and `wheel_file`, by way of the cache. */
int wf_bring_conda(wf_scope *s, wf_artifact *artifact, const wf_job *job);

/* Every kind's last step: unpacks `wheel_file` into the cache, and gates it. */
int wf_artifact_gate(wf_scope *s, wf_artifact *artifact, wf_job *job, const wf_criteria *criteria);

/* The same for a wheel that was compiled from its file. */
int wf_artifact_gate_built(wf_scope *s, wf_artifact *artifact, wf_job *job,
                           const wf_criteria *criteria, const char *path);

/* What the installer's settings, or the record of a package that is made again, add to a build. */
wf_build_additions wf_additions_to(wf_scope *s, const wf_job *job, const wf_package *package);
/* All of it but the toolchain and what depends on that. */
wf_build_request wf_build_request_for(wf_scope *s, const wf_artifact *artifact, const wf_job *job,
                                      const wf_choice *choice);
/* Gives a compiled wheel to the shared cache, if that is to be written. */
void wf_share_wheel(wf_scope *s, const wf_artifact *artifact, const wf_job *job,
                    const wf_choice *choice);

/* Fails unless the requirements file, if it lists any hash for the package, lists this one. */
int wf_check_listed_hash(wf_scope *s, const wf_job *job, const wf_question *question,
                         const char *sha256);
/* A listed wheel's METADATA, from the cache or a few ranges; NULL if it takes a download. */
int wf_find_metadata(wf_scope *s, const char **metadata, const wf_job *job,
                     const wf_candidate *file);

#endif
