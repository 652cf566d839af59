/* What an installed package records of where it came from, so that it can be made again. */
#ifndef WF_ARTIFACT_RECEIPT_H
#define WF_ARTIFACT_RECEIPT_H

#include "job/job.h"
#include "plan/plan.h"

const char *wf_receipt_text(wf_scope *s, const wf_choice *choice, const wf_host *host);
/* Whether the package was compiled here, and would come out otherwise if it were compiled now. */
bool wf_receipt_is_stale(wf_scope *s, const cJSON *receipt, const wf_job *job,
                         const wf_package *package);

const char *wf_direct_url_text(wf_scope *s, const wf_choice *choice);

#endif
