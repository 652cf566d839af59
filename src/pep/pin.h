/* A pin is a requirement that rules out the newest versions, like "numpy<1.20" or "torch==1.4". */
#ifndef WF_PEP_PIN_H
#define WF_PEP_PIN_H

#include "pep/requirement.h"

bool wf_is_pin(const wf_requirement *requirement);

/*
 * Whether an upper bound of `low` lies under a lower bound of `high`, so that nothing meets both.
 */
bool wf_is_below(const wf_requirement *low, const wf_requirement *high);

/* Returns the requirement with no upper bound, so "==1.4" becomes ">=1.4". */
wf_requirement wf_unpinned(wf_scope *s, const wf_requirement *requirement);

/*
 * Returns METADATA with its pins on these packages lifted, or the same pointer if it has none.
 * ":all:" stands for every package. The pins are added to `lifted`, which may be NULL.
 */
const char *wf_metadata_unpinned(wf_scope *s, wf_strings *lifted, const char *metadata,
                                 const wf_strings *names);

/* Whether it is a pin on one of those packages. */
bool wf_is_pin_among(wf_scope *s, const wf_requirement *requirement, const wf_strings *names);

#endif
