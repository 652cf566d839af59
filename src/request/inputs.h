/* What the user asks for, gathered from the arguments and from the files that list requirements. */
#ifndef WF_REQUEST_INPUTS_H
#define WF_REQUEST_INPUTS_H

#include "catalog/pylock.h"
#include "installer/project_sources.h"
#include "job/job.h"
#include "request/draft.h"

typedef struct {
    const char *subject; /* a requirement, a path or a URL; empty for a line that only pip reads */
    wf_strings hashes;   /* as wf_root has them */
    wf_strings settings; /* "KEY=VALUE", for its build */
    bool is_editable;
    const char *line;                /* whole, for pip; NULL for an argument */
    const char *place;               /* "FILE, line N", or NULL */
    const wf_pylock_package *locked; /* the entry of a lock that it stands for; or NULL */
    bool is_for_us;                  /* pip and uv could not take its file, or check its hash */
} wf_input;

typedef WF_LIST(wf_input) wf_input_list;

typedef struct {
    wf_input_list all, constraints;
    WF_LIST(wf_project_use) projects; /* whose dependencies are among them */
    bool has_hashes, requires_hashes, has_lock, are_too_deep;
} wf_inputs;

/*
 * The job has been configured and not yet connected. It gets its policy, and the options that the
 * files set. Without `has_request`, only the constraints and the like are read.
 */
int wf_inputs_read(wf_scope *s, wf_inputs *inputs, wf_job *job, bool has_request);

/* The rest is for project_files.c. `path` names the file, and its folder is where paths start. */
int wf_inputs_add_pyproject(wf_scope *s, wf_inputs *inputs, const wf_job *job,
                            const cJSON *document, const char *path);
int wf_inputs_add_group(wf_scope *s, wf_inputs *inputs, const wf_job *job, const char *group);
int wf_inputs_add_pylock(wf_scope *s, wf_inputs *inputs, wf_job *job, const cJSON *document,
                         const char *path);
/* Says which file a lock's entry stands for, once the policy is known. */
int wf_input_choose_file(wf_scope *s, wf_input *input, const wf_job *job);
/* Fills in the requirements of a project's extras, and of the extras that those name in turn. */
int wf_project_use_expand(wf_scope *s, wf_project_use *use, const char *name, const char *metadata,
                          const wf_marker_environment *markers);

/* Makes roots and lines of them all. */
int wf_assign_inputs(wf_scope *s, wf_draft *draft, const wf_input_list *inputs);

#endif
