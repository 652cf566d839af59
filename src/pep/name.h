/* Project names (PEP 503, PEP 508). */
#ifndef WF_PEP_NAME_H
#define WF_PEP_NAME_H

#include "base/text.h"

#define WF_NAME_CHARACTERS WF_LETTERS WF_DIGITS "-_."

bool wf_name_is_valid(const char *name);

/* "Flash_Attn" becomes "flash-attn". */
const char *wf_name_normalize(wf_scope *s, const char *name);

#endif
