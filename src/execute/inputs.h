/* What the user asks for, gathered from the arguments and from the files that list requirements. */
#ifndef WF_EXECUTE_INPUTS_H
#define WF_EXECUTE_INPUTS_H

#include "execute/job.h"
#include "pep/requirement.h"

typedef struct {
    const char *subject; /* a requirement, a path or a URL; empty for a line that only pip reads */
    wf_strings hashes;   /* SHA-256 */
    wf_strings settings; /* "KEY=VALUE", for its build */
    bool is_editable;
    const char *line;  /* whole, for pip; NULL for an argument */
    const char *place; /* "FILE, line N", or NULL */
} wf_input;

typedef struct {
    WF_LIST(wf_input) all;
    wf_strings constraints;
    wf_requirements locations; /* where a project says that its dependencies are */
    wf_strings editable_urls;  /* those of them that are to be used in place */
    bool are_hashed, are_too_deep;
} wf_inputs;

/* The job has been probed and not yet connected. Its options get those that the files set. */
int wf_inputs_read(wf_scope *s, wf_inputs *inputs, wf_job *job);

/* The rest is for project_files.c. `path` names the file, and its folder is where paths start. */
int wf_inputs_add_pyproject(wf_scope *s, wf_inputs *inputs, const wf_job *job,
                            const cJSON *document, const char *path);
int wf_inputs_add_group(wf_scope *s, wf_inputs *inputs, const wf_job *job, const char *group);
int wf_inputs_add_pylock(wf_scope *s, wf_inputs *inputs, wf_job *job, const cJSON *document,
                         const char *path);
/* Those of [tool.uv.sources]. */
int wf_inputs_add_locations(wf_scope *s, wf_inputs *inputs, const wf_job *job,
                            const cJSON *pyproject, const char *folder);

#endif
