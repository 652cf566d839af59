/* Which file of a package pip or uv would take, and whether that is a torch extension. */
#ifndef WF_ARTIFACT_EXTENSION_H
#define WF_ARTIFACT_EXTENSION_H

#include "job/job.h"

/* `found` is the file that they would most likely take, or NULL. `lookup` has all that are listed.
 */
int wf_find_likeliest(wf_scope *s, const wf_candidate **found, wf_lookup *lookup, const wf_job *job,
                      const wf_plan_request *request, const wf_requirement *requirement);
int wf_file_is_extension(wf_scope *s, bool *is_extension, const wf_job *job,
                         const wf_plan_request *request, const wf_candidate *file);

#endif
