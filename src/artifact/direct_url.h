/* direct_url.json: where a package that was named by a path or a URL came from (PEP 610). */
#ifndef WF_ARTIFACT_DIRECT_URL_H
#define WF_ARTIFACT_DIRECT_URL_H

#include "plan/plan.h"

const char *wf_direct_url_text(wf_scope *s, const wf_choice *choice);

#endif
