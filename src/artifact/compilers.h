/* What this machine has to compile with, or can get. */
#ifndef WF_ARTIFACT_COMPILERS_H
#define WF_ARTIFACT_COMPILERS_H

#include "job/job.h"
#include "plan/plan.h"

/* The answer to WF_ASK_TOOLKITS. */
int wf_find_compilers(wf_scope *s, wf_compilers *compilers, const wf_job *job,
                      const wf_question *question);

typedef struct wf_toolkit_supply {
    const wf_version *version; /* NULL if none can be had */
    wf_candidates wheels;      /* or else: */
    wf_strings conda_command;
    uint64_t size;    /* of the download; 0 if unknown */
    const char *hint; /* what will happen, or what the user must do; may be NULL */
} wf_toolkit_supply;

/* Downloads only listings. `variant` may be NULL. */
int wf_toolkit_supply_plan(wf_scope *s, wf_toolkit_supply *supply, const wf_job *job,
                           const wf_variant *variant, const wf_targets *gpus);

/*
 * As wf_toolchain_choose, with the toolkit that `supply` has planned. If it has planned none, and
 * the `installed` ones prove to be incomplete, it plans one now.
 */
int wf_toolchain_obtain(wf_scope *s, wf_toolchain *toolchain, wf_code *cause,
                        wf_toolkit_supply *supply, const wf_job *job, const wf_toolkits *installed,
                        const wf_variant *variant, const wf_targets *gpus);

/*
 * Says so before a compile, with the way to mend it. It is no refusal, since only the finished
 * module shows whether it needs anything of the newer library.
 */
void wf_warn_of_old_libstdcxx(wf_scope *s, const wf_environment *environment,
                              const wf_toolchain *toolchain);

/* The way to mend it, or NULL if the library is as new as the compiler's. */
const char *wf_libstdcxx_hint(wf_scope *s, const wf_environment *environment,
                              const wf_toolchain *toolchain);

#endif
