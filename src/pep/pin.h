/* A pin is a requirement that rules out the newest versions, as "numpy<1.20" and "torch==1.4" do.
 */
#ifndef WF_PEP_PIN_H
#define WF_PEP_PIN_H

#include "pep/requirement.h"

bool wf_is_pin(const wf_requirement *requirement);

/* The same with no upper bound, so "==1.4" becomes ">=1.4". */
wf_requirement wf_unpinned(wf_scope *s, const wf_requirement *requirement);

/*
 * METADATA with its pins on these packages lifted, which ":all:" may stand for. It is the very same
 * pointer if there are none. `lifted` gains their texts, and may be NULL.
 */
const char *wf_metadata_unpinned(wf_scope *s, wf_strings *lifted, const char *metadata,
                                 const wf_strings *names);

/* Whether it is a pin on one of those packages. */
bool wf_is_pin_among(wf_scope *s, const wf_requirement *requirement, const wf_strings *names);

#endif
