/* TOML, which the module toml.py reads. */
#ifndef WF_HOST_TOML_H
#define WF_HOST_TOML_H

#include "base/json.h"

/* Returns NULL if the bytes are not text. A "coding:" comment means nothing in TOML. */
const char *wf_toml_decode(wf_scope *s, wf_bytes content);
/*
 * A NULL `python` means python3. Dates, inf, nan and huge numbers become text, and a NUL
 * becomes U+FFFD. A bad text is WHEELFIT_USAGE.
 */
int wf_toml_parse(wf_scope *s, const cJSON **document, const char *text, const char *python);
/* Parses a file in the same way, and names it in any error. */
int wf_toml_load(wf_scope *s, const cJSON **document, const char *path, const char *python);

#endif
