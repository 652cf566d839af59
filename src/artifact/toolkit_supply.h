/* A toolkit for a machine that has none to suit its torch; index/toolkits.json says from where. */
#ifndef WF_ARTIFACT_TOOLKIT_SUPPLY_H
#define WF_ARTIFACT_TOOLKIT_SUPPLY_H

#include "job/job.h"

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

#endif
