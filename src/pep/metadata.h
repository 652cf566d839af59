/* The header format of METADATA, PKG-INFO and WHEEL. */
#ifndef WF_PEP_METADATA_H
#define WF_PEP_METADATA_H

#include "base/text.h"

/* Every value of a header, unfolded. The text may be NULL. */
wf_strings wf_metadata_all(wf_scope *s, const char *text, const char *header);

/* The first, or NULL. */
const char *wf_metadata_get(wf_scope *s, const char *text, const char *header);

#endif
