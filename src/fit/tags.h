/* A wheel's compatibility tags (PEP 425, 600, 656) against a host. */
#ifndef WF_FIT_TAGS_H
#define WF_FIT_TAGS_H

#include "fit/host.h"
#include "fit/verdict.h"
#include "pep/filename.h"

void wf_judge_tags(wf_scope *s, wf_verdict *verdict, const wf_tags *tags, const wf_host *host);

/* Whether the wheel claims to hold no compiled code. */
bool wf_tags_are_pure(const wf_tags *tags);

/* The least glibc that its platform tags admit, or NULL if they promise nothing. */
const wf_version *wf_tags_glibc(wf_scope *s, const wf_tags *tags);

/* The newest tag of each family that the host accepts. */
wf_strings wf_host_tags(wf_scope *s, const wf_host *host);

#endif
