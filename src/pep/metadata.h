/* Project names (PEP 503, PEP 508), and the header format of METADATA, PKG-INFO and WHEEL. */
#ifndef WF_PEP_METADATA_H
#define WF_PEP_METADATA_H

#include "base/text.h"

#define WF_NAME_CHARACTERS WF_LETTERS WF_DIGITS "-_."

bool wf_name_is_valid(const char *name);

/* "Flash_Attn" becomes "flash-attn". */
const char *wf_name_normalize(wf_scope *s, const char *name);

/* Every value of a header, unfolded. The text may be NULL. */
wf_strings wf_metadata_all(wf_scope *s, const char *text, const char *header);

/* The first, or NULL. */
const char *wf_metadata_get(wf_scope *s, const char *text, const char *header);

#endif
