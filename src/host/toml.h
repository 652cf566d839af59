/* TOML, by Python's own parser. */
#ifndef WF_HOST_TOML_H
#define WF_HOST_TOML_H

#include "base/json.h"

/* `python` is tried first, and may be NULL. Dates become text. A bad text is WHEELFIT_USAGE. */
int wf_toml_parse(wf_scope *s, const cJSON **document, const char *text, const char *python);
/* The same for a file, which an error then names. */
int wf_toml_load(wf_scope *s, const cJSON **document, const char *path, const char *python);

#endif
