/* One run of pip or uv, under the user's settings and our options. Private to installer/. */
#ifndef WF_INSTALLER_PIP_RUN_H
#define WF_INSTALLER_PIP_RUN_H

#include "base/process.h"
#include "installer/pip.h"

/* A constraint that no version of torch meets. */
#define WF_NO_TORCH "torch<0"
/* pip has no --offline, but with a proxy of this scheme it fails before it connects to anything. */
#define WF_NO_PROXY_SCHEME "offline"

typedef struct {
    wf_strings lines; /* as a requirements file has them */
    wf_strings options;
    wf_strings pins;      /* constraints of this run alone */
    wf_strings stand_ins; /* the packages for which a pin or a line gives an empty wheel */
    const char *report;   /* for a dry run: where pip is to write what it would do */
    bool withholds_torch; /* so that an isolated build fails before it downloads a second torch */
    bool reinstalls;
    const wf_pip_stage *stage; /* or NULL */
} wf_pip_call;

/* Runs the tool's `install`. If the tool itself fails, only the process's status shows it. */
int wf_pip_run(wf_scope *s, wf_process **process, const wf_pip *pip, const wf_pip_call *call);

/* What any run of the tool needs beyond the files and variables that it reads by itself. */
typedef struct {
    wf_strings flags, variables;
    wf_strings files; /* of requirements */
} wf_handover;

/* `lines` are the requirements for the tool. Files that are written last as long as the scope. */
int wf_handover_prepare(wf_scope *s, wf_handover *handover, const wf_pip *pip,
                        const wf_strings *lines);

/* uv gets only the settings that its own files lack, so that those keep their order. */

/* uv's part of wf_handover_prepare. */
int wf_hand_to_uv(wf_scope *s, wf_handover *handover, const wf_pip *pip, const wf_strings *lines);

/*
 * Returns the lines as a pylock.toml if each stands for a locked wheel of an index, or else NULL.
 * Given the lines themselves, uv would record the packages as having come from URLs.
 */
const char *wf_uv_lock_text(wf_scope *s, const wf_pip *pip, const wf_strings *lines);

/* What the tool's output means (pip_output.c). */

/* Returns the part of a failure's output that gives the reason, as one line. */
const char *wf_pip_reason(wf_scope *s, const wf_process *process);
/* Whether pip refused a build constraint because builds are not isolated. */
#define wf_pip_says(process, ...) WF_CONTAINS(wf_buffer_text(&(process)->output), __VA_ARGS__)

/* Returns the package whose build failed for lack of torch, or NULL. */
const char *wf_pip_wants_torch(wf_scope *s, const wf_process *process);
/* Turns the tool's failure into a status and one message. */
int wf_pip_explain(wf_scope *s, const wf_process *process);
/* Returns the message for a conflict with each requirement put down to whoever has it. The tool
 * takes them all for the user's own, even an extension's or the pin that holds torch. */
const char *wf_pip_conflict(wf_scope *s, const wf_process *process, const wf_pip *pip,
                            const wf_pip_task *task);
/* Whether the failure came from wheelfit.backend, in some package's build. */
bool wf_pip_blames_backend(wf_scope *s, const wf_process *process);
/* Whether the tool's reason for failing names this package. */
bool wf_pip_blames(wf_scope *s, const wf_process *process, const char *name);
/* Returns the package of which the tool found no version at all, or NULL. */
const char *wf_pip_unfound(wf_scope *s, const wf_process *process);
/* Returns the package that uv says it may not build, or NULL. To pip, such a one is unfound. */
const char *wf_pip_wheelless(wf_scope *s, const wf_process *process);
/* Fills in the packages that a dry run would install. */
int wf_pip_planned(wf_scope *s, wf_dry_run *answer, const wf_process *dry_run,
                   const wf_pip_call *call);

#endif
